"""What an imported object must have though it skips validation: every cluster demands it, and controllers need it."""

import re

from kubesim.kube.objects import EMPTY, Object, dig, labels_of
from kubesim.kube.selectors import selector_from, selector_from_labels

LATEST_YEAR = "9000"  # The virtual clock moves up to the newest object, and deadlines must still fit the calendar.
_WITH_TEMPLATE = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_BUILTIN = ("v1", "apps/v1", "batch/v1", "apiextensions.k8s.io/v1")


def flaw_of(obj: Object) -> str | None:
    """Of a decoded object."""
    if obj["metadata"].get("creationTimestamp", "") >= LATEST_YEAR:
        return f"metadata.creationTimestamp: must be before the year {LATEST_YEAR}"
    kind, spec = obj["kind"], obj.get("spec")
    if obj["apiVersion"] not in _BUILTIN or not spec:
        return None
    if kind == "Pod" and not spec.get("containers"):
        return "spec.containers: Required value"
    if kind == "CustomResourceDefinition" and not spec.get("versions"):
        return "spec.versions: Required value"
    if kind == "StatefulSet" and not all(
        dig(each, "metadata", "name") for each in spec.get("volumeClaimTemplates", ())
    ):
        return "spec.volumeClaimTemplates: each needs a metadata.name"
    if kind in (*_WITH_TEMPLATE, "ReplicationController") and not _selects_its_template(kind, spec):
        return "spec.template.metadata.labels: `selector` does not match template `labels`"
    for field in ("strategy", "updateStrategy"):
        for name, amount in (dig(spec, field, "rollingUpdate") or EMPTY).items():
            if type(amount) is str and not re.fullmatch(r"[0-9]{1,9}%", amount):
                return f"spec.{field}.rollingUpdate.{name}: must be a number or a percentage"
    return None


def _selects_its_template(kind: str, spec: Object) -> bool:
    """Otherwise its controller would disown whatever it creates, and create it again for ever."""
    if kind == "Job" and not spec.get("selector"):
        return True
    read = selector_from if kind in _WITH_TEMPLATE else selector_from_labels
    return read(spec.get("selector")).matches(labels_of({"metadata": EMPTY, **(spec.get("template") or EMPTY)}))
