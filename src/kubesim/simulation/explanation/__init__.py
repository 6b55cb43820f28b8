"""A pod's explanation: the scheduler's answer, if there is one, with what the stored objects add.

`docs/explanations.md` describes the keys. Every one is always present.
"""

from collections.abc import Callable

from kubesim.apiserver.store import Store
from kubesim.kube.errors import ApiError
from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import EMPTY, Object, annotations_of, condition_of, is_finished, is_terminating, with_metadata
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation.caveats import caveats_of
from kubesim.simulation.explanation.origin import origin_of
from kubesim.simulation.explanation.original import compare_with_original
from kubesim.simulation.explanation.traces import annotated_tables, scheduling_events

DEFAULT_LIMIT = 10
MAX_LIMIT = 2**31

# Takes a question and its arguments to the scheduler. None stands for a cluster without kubesim's scheduler.
Ask = Callable[[str, Object], Object] | None


def explain(store: Store, ask: Ask, namespace: str, name: str, *, node: str = "", limit: int = DEFAULT_LIMIT) -> Object:
    """`node` asks why not there. `limit` bounds each list of nodes, and 0 lifts the bound."""
    inquiry = Inquiry(store, namespace, name, node, limit)
    return inquiry.assemble(ask("explain", inquiry.arguments()) if ask else None)


class Inquiry:
    """The two halves of `explain`, for a caller that must wait for the scheduler's answer."""

    def __init__(self, store: Store, namespace: str, name: str, node: str, limit: int) -> None:
        if (record := store.get(PODS.name, (namespace, name))) is None:
            raise ApiError.not_found(PODS, name)
        self._store, self._pod, self._focus, self._limit = store, record.obj, node, min(limit or MAX_LIMIT, MAX_LIMIT)

    def arguments(self) -> Object:
        own = {key: text for key, text in annotations_of(self._pod).items() if not key.startswith(RESULT_PREFIX)}
        pod = with_metadata(self._pod, annotations=own, managedFields=None)
        return {"pod": pod, "node": self._focus, "limit": self._limit}

    def assemble(self, answer: Object | None) -> Object:
        pod = self._pod
        result = {**_blank(pod), **(answer or {}), "events": scheduling_events(self._store, pod)}
        if result["node"]:
            result["decidedBy"], result["summary"] = origin_of(pod, result)
        elif not result["summary"]:
            result["summary"] = _hearsay(result)
        if not (result["attempts"] or (result["decidedBy"] == "kubesim" and answer)):
            self._use_traces(result)
        if self._focus:
            self._settle_focus(result)
        result["caveats"] = [*result["caveats"], *caveats_of(self._store)]
        result["original"] = compare_with_original(pod, result)
        return result

    def _use_traces(self, result: Object) -> None:
        """What the scheduler that handled the pod reported counts for more than what ours would think."""
        has_profile = result["pod"]["schedulerName"] in result["profiles"]
        if has_profile and not result["node"]:
            return
        tables = annotated_tables(self._pod, self._focus, self._limit)
        if not tables and (not result["events"] or (has_profile and result["decidedBy"] != "scheduler")):
            return
        blank = _blank(self._pod)
        result.update({key: blank[key] for key in _OF_A_PROFILE}, **tables)
        result["source"] = "annotations" if tables else "events"
        if result["state"] == "unclaimed":
            result["state"] = blank["state"]
            result["summary"] = f"No profile of kubesim's has the pod's schedulerName. {_hearsay(result)}"

    def _settle_focus(self, result: Object) -> None:
        focus, name = result["focus"], self._focus
        on_record = name == result["node"] or (focus and focus["verdict"] != "absent")
        if not on_record and not self._store.get(NODES.name, ("", name)):
            raise ApiError.not_found(NODES, name)
        unknown: Object = {
            "name": name,
            "verdict": "unknown",
            "rank": None,
            "total": None,
            "scores": {},
            "failures": [],
        }
        result["focus"] = {"failuresToday": None, **(focus or {**unknown, "text": f"Nothing is on record for {name}."})}


_OF_A_PROFILE = (
    "counts",
    "filters",
    "scorers",
    "nodes",
    "reasons",
    "focus",
    "suggestions",
    "preemption",
    "timings",
    "caveats",
)


def _blank(pod: Object) -> Object:
    metadata, spec = pod["metadata"], pod["spec"]
    return {
        "pod": {
            "namespace": metadata["namespace"],
            "name": metadata["name"],
            "uid": metadata["uid"],
            "schedulerName": spec["schedulerName"],
            "priority": spec.get("priority", 0),
            "phase": pod["status"].get("phase"),
        },
        "state": _state(pod),
        "node": spec.get("nodeName"),
        "nominatedNode": pod["status"].get("nominatedNodeName"),
        "summary": "",
        "message": (condition_of(pod, "PodScheduled") or EMPTY).get("message"),
        "decidedBy": None,
        "source": "none",
        "decision": None,
        "counts": None,
        "filters": [],
        "scorers": [],
        "nodes": [],
        "reasons": [],
        "focus": None,
        "suggestions": [],
        "preemption": None,
        "preempted": [],
        "attempts": [],
        "events": [],
        "original": None,
        "timings": [],
        "profiles": [],
        "caveats": [],
    }


def _state(pod: Object) -> str:
    if pod["spec"].get("nodeName"):
        return "placed"
    if is_terminating(pod) or is_finished(pod):
        return "ended"
    return "gated" if pod["spec"].get("schedulingGates") else "pending"


def _hearsay(result: Object) -> str:
    """For a pod without a node that our scheduler has nothing to say about."""
    if result["state"] == "ended":
        return "The pod has finished or is being deleted, and will not be scheduled."
    if result["state"] == "gated":
        return "The pod has scheduling gates, and no scheduler tries it until they are removed."
    name = result["pod"]["schedulerName"]
    if report := result["message"] or next((each["message"] for each in reversed(result["events"])), None):
        return f"The pod's scheduler, {name}, reports: {report}"
    absent = "" if result["profiles"] else ", and kubesim's own is not running"
    return f"No scheduler has reported on the pod, which asks for {name}{absent}."
