"""Sets the real scheduler's message on an imported pod against kubesim's own verdict."""

import re
from collections import Counter

from kubesim.kube.marks import ORIGINAL_MESSAGE, ORIGINAL_NODE
from kubesim.kube.objects import Object, annotations_of

_HEAD = re.compile(r"0/(\d{1,9}) nodes are available: (.*?)\.?(?: (?:preemption:|no new claims|not found$).*)?", re.S)
_COUNTED = re.compile(r"(?:^|, )(\d{1,9}) ")
# What other versions of Kubernetes say for the same thing.
_SYNONYMS = (
    (re.compile(r"node\(s\) had (untolerated )?taint.*"), "node(s) had untolerated taint(s)"),
    (
        re.compile(r"node\(s\) didn't match (node selector|Pod's node affinity.*)"),
        "node(s) didn't match Pod's node affinity/selector",
    ),
    (
        re.compile(r"node\(s\) (had volume node affinity conflict|didn't match PersistentVolume's node affinity)"),
        "node(s) didn't match PersistentVolume's node affinity",
    ),
)


def compare_with_original(pod: Object, result: Object) -> Object | None:
    annotations = annotations_of(pod)
    message, node = annotations.get(ORIGINAL_MESSAGE) or None, annotations.get(ORIGINAL_NODE) or None
    if not (message or node):
        return None
    agrees, text = _on_placement(node, result) if node else _verdict(message or "", result)
    return {"message": message, "node": node, "agrees": agrees, "text": text}


def _on_placement(original: str, result: Object) -> tuple[bool | None, str]:
    there = f"The real scheduler placed the pod on {original}"
    if result["node"] == original:
        return True, f"{there} too."
    if result["node"] and original in (result["decision"] or {}).get("tiedWith", ()):
        return True, f"{there}, which tied with {result['node']} here."
    if result["node"]:
        return False, f"{there}, and kubesim on {result['node']}; `--node {original}` says why."
    return (False, f"{there}, and kubesim cannot place it.") if result["attempts"] else (None, f"{there}.")


def _verdict(original: str, result: Object) -> tuple[bool | None, str]:
    if result["node"]:
        if result["decidedBy"] != "kubesim":
            return None, "The pod has since been placed, but not by kubesim."
        if any(each["result"] == "unschedulable" for each in result["attempts"]) and not result["preempted"]:
            return None, "kubesim could not place it at first either, and did so after the cluster had changed."
        return False, f"kubesim disagrees: it placed the pod on {result['node']}."
    if not result["attempts"]:
        return None, "kubesim's scheduler has not tried the pod."
    (their_nodes, theirs), (our_nodes, ours) = _read(original), _read(result["attempts"][-1]["message"] or "")
    if (their_nodes, theirs) == (our_nodes, ours):
        return True, "kubesim agrees: it finds the same reasons on as many nodes."
    differences = [f"it has {our_nodes} nodes, not {their_nodes}"] if their_nodes != our_nodes else []
    differences += (
        f'it finds "{reason}" on {ours[reason]}, not {theirs[reason]}'
        for reason in dict.fromkeys((*theirs, *ours))
        if ours[reason] != theirs[reason]
    )
    readable = their_nodes and our_nodes
    return (
        False,
        f"kubesim cannot place it either, but disagrees on why{': ' + '; '.join(differences) if readable else ''}.",
    )


def _read(message: str) -> tuple[int, Counter[str]]:
    """The number of nodes, and how many gave each reason."""
    if not (match := _HEAD.fullmatch(message.strip())):
        return 0, Counter([message])
    nodes, reasons = int(match[1]), Counter[str]()
    first, *rest = _COUNTED.split(match[2])
    for count, reason in [(nodes, first)] if first else zip(map(int, rest[::2]), rest[1::2], strict=True):
        usual = next((wording for pattern, wording in _SYNONYMS if pattern.fullmatch(reason)), reason)
        reasons[usual.rstrip(".")] += count
    return nodes, reasons
