from collections.abc import Collection

import numpy as np

from kubesim.kube.pod_resources import all_containers
from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.node_table import NodeTable
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.plugin import MAX_NODE_SCORE
from kubesim.scheduler.pod_info import PodInfo

LEAST_BYTES = 23 * 2**20
MOST_BYTES_PER_CONTAINER = 1000 * 2**20


class ImageLocality(SteadyPlugin):
    """Prefers nodes that have the pod's images, and more so the more nodes have them."""

    name = "ImageLocality"

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT

    def score(self, cycle: Cycle, nodes: NodeView) -> Ints:
        return nodes.take(nodes.table.remember(_scores, cycle.pod.by_shape(_images)))


def _images(pod: PodInfo) -> tuple[str, ...]:
    return tuple(_with_tag(container.get("image", "")) for container in all_containers(pod.spec))


def _with_tag(image: str) -> str:
    return image if image.rfind(":") > image.rfind("/") else f"{image}:latest"


def _scores(table: NodeTable, images: tuple[str, ...]) -> Ints:
    present = zeros(len(table))
    if not (held := list(filter(None, map(table.images.holders, images)))):
        return present
    for size, rows in held:
        present[rows] += int(size * (len(rows) / len(table)))
    most = MOST_BYTES_PER_CONTAINER * max(len(images), 1)
    scores: Ints = MAX_NODE_SCORE * (np.clip(present, LEAST_BYTES, most) - LEAST_BYTES) // (most - LEAST_BYTES)
    return scores
