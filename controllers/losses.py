"""Tells an object that was deleted from one that an import left out."""

from collections.abc import Iterable

from kubesim.kube.marks import MIRRORED, is_dormant, is_restored
from kubesim.kube.objects import Object, annotations_of


def is_mirrored(obj: Object) -> bool:
    return MIRRORED in annotations_of(obj)


def is_imported(obj: Object) -> bool:
    return is_restored(obj) or is_dormant(obj)


class Losses:
    """Remembers a deletion only if an imported object depended on it, so it holds no more than was imported."""

    def __init__(self) -> None:
        self._uids: set[str] = set()

    def record(self, deleted: Object, dependents: Iterable[Object]) -> None:
        if any(map(is_imported, dependents)):
            self._uids.add(deleted["metadata"]["uid"])

    def is_lost_to(self, dependent: Object, absent_uid: str) -> bool:
        """Whether to act on the absence of something that `dependent` refers to."""
        return not is_mirrored(dependent) and (absent_uid in self._uids or not is_imported(dependent))
