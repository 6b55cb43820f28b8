"""The claims of a StatefulSet's pods: their names, their volumes, and who owns them."""

from collections.abc import Iterator

from kubesim.controllers.workloads.templates import inherited_metadata, owner_reference
from kubesim.kube.objects import Object, controller_of, dig
from kubesim.kube.resources import CLAIMS, PODS, STATEFUL_SETS


def claim_templates(stateful_set: Object, pod_name: str) -> Iterator[tuple[str, Object]]:
    """Each with the name of this pod's claim."""
    for template in stateful_set["spec"].get("volumeClaimTemplates", ()):
        yield f"{template['metadata']['name']}-{pod_name}", template


def new_claim(stateful_set: Object, name: str, template: Object) -> Object:
    metadata = inherited_metadata(template, stateful_set["spec"]["selector"].get("matchLabels"))
    metadata |= {"name": name, "namespace": stateful_set["metadata"]["namespace"]}
    if _deletes(stateful_set, "whenDeleted"):
        metadata["ownerReferences"] = [owner_reference(STATEFUL_SETS, stateful_set)]
    return {"apiVersion": CLAIMS.api_version, "kind": CLAIMS.kind, "metadata": metadata, "spec": template["spec"]}


def volumes_with_claims(stateful_set: Object, pod_name: str, volumes: list[Object]) -> list[Object]:
    claimed = {
        template["metadata"]["name"]: {"persistentVolumeClaim": {"claimName": name}}
        for name, template in claim_templates(stateful_set, pod_name)
    }
    others = [each for each in volumes if each["name"] not in claimed]
    return [*({"name": name, **source} for name, source in claimed.items()), *others]


def is_leaving(stateful_set: Object, claim: Object, pod_name: str) -> bool:
    """Whether it belongs to an earlier pod of this name, and so is about to be collected."""
    owners = claim["metadata"].get("ownerReferences", ())
    return _deletes(stateful_set, "whenScaled") and any(_is(each, PODS.kind, pod_name) for each in owners)


def retention_owners(stateful_set: Object, claim: Object, pod: Object, *, condemned: bool) -> list[Object]:
    """The claim's owners under the retention policy. A claim that something else controls gains none."""
    ours = ((STATEFUL_SETS.kind, stateful_set["metadata"]["name"]), (PODS.kind, pod["metadata"]["name"]))
    owners = claim["metadata"].get("ownerReferences", ())
    others = [each for each in owners if not any(_is(each, *one) for one in ours)]
    if controller_of(claim) in others:
        return others
    if condemned and _deletes(stateful_set, "whenScaled"):
        return [*others, owner_reference(PODS, pod)]
    return [*others, owner_reference(STATEFUL_SETS, stateful_set)] if _deletes(stateful_set, "whenDeleted") else others


def _deletes(stateful_set: Object, when: str) -> bool:
    return bool(dig(stateful_set, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete")


def _is(reference: Object, kind: str, name: str) -> bool:
    return (reference["kind"], reference["name"]) == (kind, name)
