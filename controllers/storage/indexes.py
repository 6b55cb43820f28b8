"""How the storage controllers find one another's objects."""

from collections.abc import Hashable, Iterable

from kubesim.kube.objects import Key, Object
from kubesim.kube.volumes import claim_names, class_of


def claim_key(volume: Object) -> Key | None:
    reference = volume["spec"].get("claimRef")
    return None if reference is None else (reference.get("namespace", ""), reference.get("name", ""))


def volumes_by_claim(volume: Object) -> Iterable[Hashable]:
    return (key,) if (key := claim_key(volume)) else ()


def free_volumes_by_class(volume: Object) -> Iterable[Hashable]:
    return () if "claimRef" in volume["spec"] else (class_of(volume),)


def claims_by_volume(claim: Object) -> Iterable[Hashable]:
    return (name,) if (name := claim["spec"].get("volumeName")) else ()


def unbound_claims_by_class(claim: Object) -> Iterable[Hashable]:
    return () if "volumeName" in claim["spec"] else (class_of(claim),)


def claim_keys(pod: Object) -> list[Key]:
    return [(pod["metadata"]["namespace"], name) for name in claim_names(pod)] if "volumes" in pod["spec"] else []
