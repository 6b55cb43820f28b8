"""The annotations on objects that were imported from a real cluster. They survive export and restart."""

from kubesim.kube.objects import Object, annotations_of

RESTORED = "kubesim.io/restored"
DORMANT = "kubesim.io/dormant"
MIRRORED = "kubesim.io/mirrored"
MARKS = (RESTORED, DORMANT, MIRRORED)  # never copied from one object to another

# On a pod: what the real cluster's scheduler said of it, and where it put it ("" for nowhere yet).
ORIGINAL_MESSAGE = "kubesim.io/original-message"
ORIGINAL_NODE = "kubesim.io/original-node"


def is_restored(obj: Object) -> bool:
    """Its owners, node, namespace, volume or claim may be absent only because the dump left them out."""
    return RESTORED in annotations_of(obj)


def is_dormant(obj: Object) -> bool:
    """No controller writes to it or acts for it. It wakes when a user changes it, or one of its pods."""
    annotations = obj["metadata"].get("annotations")
    return annotations is not None and (DORMANT in annotations or MIRRORED in annotations)
