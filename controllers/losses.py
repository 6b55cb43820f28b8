"""Tells an object that was deleted from one that an import left out."""

from kubesim.kube.marks import MIRRORED, is_dormant, is_restored
from kubesim.kube.objects import Object, annotations_of


def is_mirrored(obj: Object) -> bool:
    return MIRRORED in annotations_of(obj)


class Losses:
    """Remembers the imported objects that were deleted while the controllers watched, so no more than were imported."""

    def __init__(self) -> None:
        self._uids: set[str] = set()

    def record(self, deleted: Object) -> None:
        if is_restored(deleted):
            self._uids.add(deleted["metadata"]["uid"])

    def is_lost_to(self, dependent: Object, absent_uid: str) -> bool:
        """Whether to act on the absence of something that `dependent` refers to."""
        if is_mirrored(dependent):
            return False
        return absent_uid in self._uids or not (is_restored(dependent) or is_dormant(dependent))
