import numpy as np

from kubesim.kube.pod_resources import all_containers
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE, Plugin

LEAST_BYTES = 23 * 2**20
MOST_BYTES_PER_CONTAINER = 1000 * 2**20


class ImageLocality(Plugin):
    """Prefers nodes that have the pod's images, and more so the more nodes have them."""

    name = "ImageLocality"

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        table = nodes.table
        images = tuple(_with_tag(container.get("image", "")) for container in all_containers(cycle.pod.spec))
        return nodes.take(table.remember((self.name, images), lambda: _scores(table, images)))


def _with_tag(image: str) -> str:
    return image if image.rfind(":") > image.rfind("/") else f"{image}:latest"


def _holders(table: NodeTable) -> dict[str, tuple[int, set[int]]]:
    """Each image's size, as the first node to list it gave it, and the rows that have it."""
    holders: dict[str, tuple[int, set[int]]] = {}
    for row in table.rows.values():
        for image in table.nodes[row].images:
            for name in image.get("names") or ():
                holders.setdefault(name, (image.get("sizeBytes", 0), set()))[1].add(row)
    return holders


def _scores(table: NodeTable, images: tuple[str, ...]) -> Ints:
    holders, present = table.remember(_holders, lambda: _holders(table)), zeros(len(table))
    for size, rows in (holders[image] for image in images if image in holders):
        present[list(rows)] += int(size * (len(rows) / len(table)))
    most = MOST_BYTES_PER_CONTAINER * max(len(images), 1)
    scores: Ints = MAX_NODE_SCORE * (np.clip(present, LEAST_BYTES, most) - LEAST_BYTES) // (most - LEAST_BYTES)
    return scores
