"""Which nodes have each image."""

from collections.abc import Mapping

import numpy as np

from kubesim.scheduler.arrays import Ints
from kubesim.scheduler.node_info import NodeInfo


class ImageIndex:
    def __init__(self, rows: Mapping[str, int]) -> None:
        self._rows = rows  # the node table's
        self._sizes: dict[str, dict[int, int]] = {}  # by image, then by row
        self._holders: dict[str, tuple[int, Ints]] = {}

    def holders(self, image: str) -> tuple[int, Ints] | None:
        """The image's size, as the first node to list it gave it, and the rows that have it."""
        if image not in self._holders and (sizes := self._sizes.get(image)):
            first = next(filter(sizes.__contains__, self._rows.values()))
            self._holders[image] = sizes[first], np.fromiter(sizes, np.int64, len(sizes))
        return self._holders.get(image)

    def add(self, node: NodeInfo, row: int) -> None:
        for image, size in _sizes_on(node).items():
            self._sizes.setdefault(image, {})[row] = size
            self._holders.pop(image, None)

    def remove(self, node: NodeInfo, row: int) -> None:
        for image in _sizes_on(node):
            del self._sizes[image][row]
            if not self._sizes[image]:
                del self._sizes[image]
            self._holders.pop(image, None)


def _sizes_on(node: NodeInfo) -> dict[str, int]:
    """Of two entries with one name, the first counts."""
    return {name: image.get("sizeBytes", 0) for image in reversed(node.images) for name in image.get("names") or ()}
