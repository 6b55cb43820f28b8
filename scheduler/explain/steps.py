"""Writes edits as a sentence for a person, and as requests for a program."""

from collections.abc import Iterator, Sequence

from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import Object, annotations_of, controller_of, deep_copy, dig
from kubesim.kube.wording import listed
from kubesim.scheduler.explain.edits.edit import NODE, POD, Edit
from kubesim.scheduler.plugins.node_matching import PREFERRED, REQUIRED

_NOT_THE_USERS = (RESULT_PREFIX, "kubesim.io/")


def edited(obj: Object, edits: Sequence[Edit], target: str) -> Object:
    copy = deep_copy(obj)
    for edit in edits:
        if edit.target == target and edit.change:
            edit.change(copy)
    return copy


def suggestion(pod: Object, node: Object, edits: Sequence[Edit]) -> Object:
    victims = [each.victim for each in edits if each.victim]
    orders = [each.text for each in edits if not each.victim]
    if victims:
        orders.append(f"delete the pod{'s' * (len(victims) > 1)} {listed([str(each) for each in victims], 5)}")
    text = ", and ".join(filter(None, (", ".join(orders[:-1]), orders[-1])))
    steps = [*_node_steps(node, edits), *(_step("delete", "Pod", each.obj) for each in victims)]
    notes = list(dict.fromkeys(each.warning for each in edits if each.warning))
    if any(controller_of(each.obj) for each in victims):
        notes.append("A controller will replace what is deleted, and the new pods will need room too.")
    if on_pod := [each for each in edits if each.target == POD]:
        spec = edited(pod["spec"], edits, POD)
        patch = {"spec": _difference(pod["spec"], spec)}
        if all(each.in_place for each in on_pod):
            steps.append(_step("patch", "Pod", pod, patch=patch))
        else:
            steps.append(_step("replace", "Pod", pod, patch=patch, object=_manifest(pod, spec)))
        if owner := controller_of(pod):
            notes.append(f"The pod comes from {owner['kind']} {owner['name']}: change the workload's template.")
        elif steps[-1]["action"] == "replace":
            notes.append("The pod must be created anew.")
    return {"node": node["metadata"]["name"], "text": f"{text[0].upper()}{text[1:]}.", "notes": notes, "steps": steps}


def _step(action: str, kind: str, obj: Object, **fields: object) -> Object:
    metadata = obj["metadata"]
    identity = {"apiVersion": "v1", "kind": kind, "namespace": metadata.get("namespace"), "name": metadata["name"]}
    return {"action": action, **identity, "subresource": None, "patch": None, "object": None, **fields}


def _node_steps(node: Object, edits: Sequence[Edit]) -> Iterator[Object]:
    patch = _difference(node, edited(node, edits, NODE))
    if status := patch.pop("status", None):
        yield _step("patch", "Node", node, subresource="status", patch={"status": status})
    if patch:
        yield _step("patch", "Node", node, patch=patch)


def _difference(old: Object, new: Object) -> Object:
    """The JSON merge patch from one to the other."""
    patch: Object = {key: None for key in old if key not in new}
    for key, value in new.items():
        if value != old.get(key):
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = _difference(old[key], value) if nested else value
    return patch


def _manifest(pod: Object, spec: Object) -> Object:
    """The pod as one would create it, without what the API server fills in and refuses to be given."""
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "labels") if key in pod["metadata"]}
    if annotations := {key: text for key, text in annotations_of(pod).items() if not key.startswith(_NOT_THE_USERS)}:
        metadata["annotations"] = annotations
    spec = deep_copy({key: value for key, value in spec.items() if key not in ("priority", "preemptionPolicy")})
    terms = list(spec.get("topologySpreadConstraints", ()))
    for field in ("podAffinity", "podAntiAffinity"):
        terms += dig(spec, "affinity", field, REQUIRED) or ()
        terms += (each["podAffinityTerm"] for each in dig(spec, "affinity", field, PREFERRED) or ())
    for term in terms:
        merged = {each["key"] for each in dig(term, "labelSelector", "matchExpressions") or ()}
        for field in ("matchLabelKeys", "mismatchLabelKeys"):
            if keys := [key for key in term.pop(field, ()) if key not in merged]:
                term[field] = keys
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
