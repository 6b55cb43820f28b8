"""Edits for a node that is closed to the pod, or that the pod does not select."""

from collections.abc import Callable, Iterator
from functools import partial

from kubesim.kube import names
from kubesim.kube.node_selectors import node_term
from kubesim.kube.objects import EMPTY, Object, controller_of, dig
from kubesim.kube.selectors import Requirement, as_int64, requirements_from, selector_from_labels
from kubesim.kube.taints import UNSCHEDULABLE, Taint
from kubesim.scheduler.explain.edits.edit import NODE, POD, Edit, Situation, remove_field
from kubesim.scheduler.node_info import NodeInfo
from kubesim.scheduler.plugins.node_matching import HARD_EFFECTS, REQUIRED, untolerated

# Labels that state a fact about a machine, which relabelling would not change.
FACTS = (
    names.HOSTNAME,
    names.ZONE,
    names.REGION,
    names.BETA_ZONE,
    names.BETA_REGION,
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "node.kubernetes.io/instance-type",
)
_REQUIRED_NODES = ("affinity", "nodeAffinity", REQUIRED)


def cordon(at: Situation) -> Iterator[Edit]:
    def uncordon(node: Object) -> None:
        node["spec"].pop("unschedulable", None)
        _untaint(lambda taint: taint["key"] == UNSCHEDULABLE, node)

    if at.node.unschedulable:
        yield Edit(NODE, f"uncordon {at.node.name}", 1, uncordon)


def taints(at: Situation) -> Iterator[Edit]:
    for taint in untolerated(at.node.taints, at.pod.spec, HARD_EFFECTS):
        if taint.key == UNSCHEDULABLE and at.node.unschedulable:
            yield from cordon(at)
            continue
        yield Edit(POD, f"tolerate the taint {taint}", 1.5, partial(_tolerate, taint), in_place=True)
        if not taint.key.startswith("node.kubernetes.io/"):  # Those follow the node's conditions, and would return.
            remove = partial(_untaint, partial(_is_taint, taint))
            yield Edit(NODE, f"remove the taint {taint} from {at.node.name}", 2, remove)


def _tolerate(taint: Taint, spec: Object) -> None:
    match = {"operator": "Equal", "value": taint.value} if taint.value else {"operator": "Exists"}
    spec.setdefault("tolerations", []).append({"key": taint.key, **match, "effect": taint.effect})


def _is_taint(taint: Taint, other: Object) -> bool:
    return (other["key"], other["effect"]) == (taint.key, taint.effect)


def _untaint(unwanted: Callable[[Object], bool], node: Object) -> None:
    if kept := [each for each in node["spec"].pop("taints", ()) if not unwanted(each)]:
        node["spec"]["taints"] = kept


def node_affinity(at: Situation) -> Iterator[Edit]:
    node, spec = at.node, at.pod.spec
    for requirement in selector_from_labels(spec.get("nodeSelector")).requirements:
        if not requirement.accepts(node.labels.get(requirement.key)):
            text = f"drop {requirement} from the pod's nodeSelector"
            yield Edit(POD, text, 4, partial(remove_field, ("nodeSelector", requirement.key)))
            yield from _relabel(node, requirement)
    if required := dig(spec, "affinity", "nodeAffinity", REQUIRED):
        index, unmet = _nearest_term(required, node)
        if (controller_of(at.pod.obj) or EMPTY).get("kind") == "DaemonSet" and any(
            each.key == "metadata.name" for each in unmet
        ):
            return  # Its controller ties it to another node, and no template can undo that.
        for requirement in unmet:
            yield from _relabel(node, requirement)
        if unmet:
            text = f"drop {', '.join(map(str, unmet))} from the pod's required node affinity"
            yield Edit(POD, text, 4, partial(_loosen_term, index, unmet))
        yield Edit(POD, "drop the pod's required node affinity", 6, partial(remove_field, _REQUIRED_NODES))
    if at.plugin and (enforced := dig(at.plugin.args, "addedAffinity", REQUIRED)):
        for requirement in _nearest_term(enforced, node)[1]:
            yield from _relabel(node, requirement)


def _nearest_term(selector: Object, node: NodeInfo) -> tuple[int, list[Requirement]]:
    unmet = {
        index: [each for each in term.on_labels if not each.accepts(node.labels.get(each.key))]
        + [each for each in term.on_name if not each.accepts(node.name)]
        for index, term in enumerate(map(node_term, selector.get("nodeSelectorTerms") or ()))
        if not term.is_empty
    }
    return min(unmet.items(), key=lambda pair: len(pair[1]), default=(0, []))


def _loosen_term(index: int, unmet: list[Requirement], spec: Object) -> None:
    if required := dig(spec, *_REQUIRED_NODES):
        term = required["nodeSelectorTerms"][index]
        for key in list(term):
            term[key] = [each for each in term[key] or () if requirements_from([each])[0] not in unmet]
        if not any(term.values()):  # An empty term would match no node at all.
            remove_field(_REQUIRED_NODES, spec)


def _relabel(node: NodeInfo, requirement: Requirement) -> Iterator[Edit]:
    key, operator, values = requirement
    if key in (*FACTS, "metadata.name"):
        return
    if operator in ("NotIn", "DoesNotExist"):
        yield Edit(
            NODE, f"remove the label {key} from {node.name}", 3, partial(remove_field, ("metadata", "labels", key))
        )
        return
    value = values[0] if values else "true"
    if operator in ("Gt", "Lt"):
        if (number := (as_int64(value) or 0) + (1 if operator == "Gt" else -1)) < 0:
            return
        value = str(number)

    def label(obj: Object) -> None:
        obj["metadata"].setdefault("labels", {})[key] = value

    yield Edit(NODE, f"label {node.name} with {key}={value}", 3, label)
