"""Matching claims to volumes, for the volume controller and the scheduler alike."""

from collections.abc import Iterable, Mapping

from kubesim.kube.names import BIND_COMPLETED
from kubesim.kube.node_selectors import node_terms
from kubesim.kube.objects import Object, annotations_of, dig, is_terminating, key_of, labels_of
from kubesim.kube.quantity import parse_quantity
from kubesim.kube.selectors import selector_from

BETA_CLASS = "volume.beta.kubernetes.io/storage-class"
_DEFAULT_CLASS_MARKS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)


def class_of(claim_or_volume: Object) -> str:
    """The name of its StorageClass, or "". The old annotation wins over the field."""
    return annotations_of(claim_or_volume).get(BETA_CLASS, claim_or_volume["spec"].get("storageClassName") or "")


def names_a_class(claim: Object) -> bool:
    """An empty name counts: it asks for no class, where an absent one asks for the default."""
    return BETA_CLASS in annotations_of(claim) or claim["spec"].get("storageClassName") is not None


def is_default_class(storage_class: Object) -> bool:
    return any(annotations_of(storage_class).get(mark) == "true" for mark in _DEFAULT_CLASS_MARKS)


def default_class(classes: Iterable[Object]) -> Object | None:
    """Of several defaults the newest counts, then the first by name."""
    defaults = sorted(filter(is_default_class, classes), key=key_of)
    return max(defaults, key=lambda each: each["metadata"].get("creationTimestamp") or "", default=None)


def waits_for_consumer(storage_class: Object | None) -> bool:
    return storage_class is not None and storage_class.get("volumeBindingMode") == "WaitForFirstConsumer"


def is_fully_bound(claim: Object) -> bool:
    return bool(claim["spec"].get("volumeName")) and BIND_COMPLETED in annotations_of(claim)


def ephemeral_claim_name(pod: Object, volume: Object) -> str:
    return f"{pod['metadata']['name']}-{volume['name']}"


def claim_names(pod: Object) -> list[str]:
    """The claims that a pod mounts, those of its generic ephemeral volumes included."""
    return [
        ephemeral_claim_name(pod, volume) if "ephemeral" in volume else volume["persistentVolumeClaim"]["claimName"]
        for volume in pod["spec"].get("volumes", ())
        if "ephemeral" in volume or "persistentVolumeClaim" in volume
    ]


def capacity_of(volume: Object) -> int:
    return parse_quantity(dig(volume, "spec", "capacity", "storage") or "0").value


def request_of(claim: Object) -> int:
    return parse_quantity(dig(claim, "spec", "resources", "requests", "storage") or "0").value


def is_reserved_for(volume: Object, claim: Object) -> bool:
    """Whether the volume's claimRef names this claim. One without a UID was written before the claim existed."""
    reference, metadata = volume["spec"].get("claimRef"), claim["metadata"]
    return (
        reference is not None
        and (reference.get("namespace", ""), reference.get("name")) == key_of(claim)
        and reference.get("uid", metadata["uid"]) == metadata["uid"]
    )


def is_reachable(volume: Object, node_labels: Mapping[str, str]) -> bool:
    """A volume's node affinity is matched against labels alone: Kubernetes ignores its matchFields."""
    required = dig(volume, "spec", "nodeAffinity", "required")
    return required is None or any(
        not term.is_empty and all(each.accepts(node_labels.get(each.key)) for each in term.on_labels)
        for term in node_terms(required)
    )


def topology_allows(term: Object, node_labels: Mapping[str, str]) -> bool:
    """Whether a node is within one of a class's `allowedTopologies`. An empty term allows none."""
    expressions = term.get("matchLabelExpressions") or ()
    return bool(expressions) and all(node_labels.get(each["key"]) in (each.get("values") or ()) for each in expressions)


def mismatch(volume: Object, claim: Object) -> str | None:
    """Why a claim that names this volume cannot have it, in Kubernetes' words. Its selector does not count."""
    if is_terminating(volume):
        return f'the volume is marked for deletion "{volume["metadata"]["name"]}"'
    if capacity_of(volume) < request_of(claim):
        return "requested PV is too small"
    if class_of(volume) != class_of(claim):
        return "storageClassName does not match"
    if _attributes_class(volume) != _attributes_class(claim):
        return "volumeAttributesClassName does not match"
    if _mode(volume) != _mode(claim):
        return "incompatible volumeMode"
    return None if has_access_modes(volume, claim) else "incompatible accessMode"


def has_access_modes(volume: Object, claim: Object) -> bool:
    offered = volume["spec"].get("accessModes", ())
    return all(mode in offered for mode in claim["spec"].get("accessModes", ()))


def candidates(claim: Object, volumes: Iterable[Object]) -> list[Object]:
    """The volumes that could serve the claim on some node, smallest first; or only the one reserved for it."""
    selector = claim["spec"].get("selector")
    wanted = None if selector is None else selector_from(selector)
    size, mode, attributes, class_name = request_of(claim), _mode(claim), _attributes_class(claim), class_of(claim)
    found = []
    for volume in volumes:
        reserved = "claimRef" in volume["spec"]
        if reserved and not is_reserved_for(volume, claim):
            continue
        if capacity_of(volume) < size or (_mode(volume), _attributes_class(volume)) != (mode, attributes):
            continue
        if is_terminating(volume):
            continue
        if reserved:
            return [volume]
        if (
            volume["status"].get("phase") == "Available"
            and class_of(volume) == class_name
            and has_access_modes(volume, claim)
            and (wanted is None or wanted.matches(labels_of(volume)))
        ):
            found.append(volume)
    return sorted(found, key=capacity_of)


def best_match(claim: Object, volumes: Iterable[Object], node_labels: Mapping[str, str] | None = None) -> Object | None:
    """The scheduler's choice on a node: the smallest. Without a node, the controller's: fewest access modes first."""
    if node_labels is not None:
        return next((each for each in candidates(claim, volumes) if is_reachable(each, node_labels)), None)
    found = candidates(claim, (each for each in volumes if has_access_modes(each, claim)))
    return min(found, key=lambda each: len(set(each["spec"].get("accessModes", ()))), default=None)


def _mode(claim_or_volume: Object) -> str:
    return claim_or_volume["spec"].get("volumeMode") or "Filesystem"


def _attributes_class(claim_or_volume: Object) -> str:
    return claim_or_volume["spec"].get("volumeAttributesClassName") or ""
