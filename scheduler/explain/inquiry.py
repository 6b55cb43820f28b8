"""The scheduler's part of one pod's explanation. `kubesim.simulation.explanation` adds what the API server knows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kubesim.kube.clock import timestamp
from kubesim.kube.objects import Object, is_finished, is_terminating
from kubesim.kube.wording import counted, listed
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.explain.decision import decision, why_not
from kubesim.scheduler.explain.edits.edit import POD, Edit
from kubesim.scheduler.explain.history import RESULTS, History, Summary, Table
from kubesim.scheduler.explain.listing import Listing, shortfalls
from kubesim.scheduler.explain.preemption import preemption
from kubesim.scheduler.explain.probe import Probe, as_if_new
from kubesim.scheduler.explain.steps import edited
from kubesim.scheduler.explain.suggestions import suggestions
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.profile import Profile

if TYPE_CHECKING:
    from kubesim.scheduler.scheduler import Scheduler


class Inquiry:
    def __init__(self, scheduler: "Scheduler", history: History, pod: Object, focus: str, limit: int) -> None:
        self._scheduler, self._history, self._pod, self._focus, self._limit = scheduler, history, pod, focus, limit
        self._uid: str = pod["metadata"]["uid"]
        self._profile = scheduler.setup.profiles.get(pod["spec"]["schedulerName"])
        self._attempts = history.attempts(self._uid)
        self._caveats: list[str] = []

    def answer(self, binding: Cycle | None) -> Object:
        """`binding` is the attempt that has chosen a node for the pod, if it has not ended yet."""
        node = self._pod["spec"].get("nodeName", "")
        last = self._attempts[-1] if self._attempts else None
        ours = binding.attempt.node if binding else last.node if last and not last.reason else ""
        if ours and node in (ours, ""):
            fields = self._ours(ours)
            if not node:
                fields.update(state="binding", summary=_binding_summary(ours, binding))
        elif node:
            fields = self._today(node)
        else:
            fields = {} if is_terminating(self._pod) or is_finished(self._pod) else self._unplaced()
        return {
            "profiles": list(self._scheduler.setup.profiles),
            "attempts": [_attempt(each) for each in self._attempts],
            "preempted": [each._asdict() for each in self._history.victims(self._uid)],
            **fields,
            "caveats": self._caveats,
        }

    def _ours(self, node: str) -> Object:
        if (table := self._history.table(self._uid)) is None:
            budget = f"{self._history.budget / 2**20:g} MiB"
            self._caveats.append(f"The decision's own tables are gone: only the newest {budget} of them are kept.")
            return {**self._today(node), "decidedBy": "kubesim"}
        listing = Listing(table, node)
        fields = {**listing.fields(self._limit), "decidedBy": "kubesim", "source": "record"}
        fields["decision"] = decision(listing, self._limit)
        if self._focus:
            focus = fields["focus"] = why_not(listing, self._focus, node, today=False)
            if focus["failures"]:  # The record holds no specifics, but today's may well be the same.
                focus["failuresToday"] = (self._today(node).get("focus") or {}).get("failures")
        return fields

    def _today(self, node: str) -> Object:
        """How the nodes would rank if this placed pod were to arrive now."""
        profile = self._judge()
        pod = {**self._pod, "spec": {key: value for key, value in self._pod["spec"].items() if key != "nodeName"}}
        try:
            with as_if_new(self._uid, profile, self._scheduler.table):
                probe = self._probe(pod, profile)
                return self._tables(self._listing(probe, probe.table(), node), node)
        except AttemptError as error:
            self._caveats.append(f"Today's state could not be examined: {error}")
            return {}

    def _unplaced(self) -> Object:
        spec, profiles = self._pod["spec"], self._scheduler.setup.profiles
        profile = self._judge()
        entry = self._scheduler.queue.get(self._uid)
        first = _prerequisites(spec, profile)
        fields: Object = {}
        if not self._profile:
            summary = (
                f"No profile has the pod's schedulerName, {spec['schedulerName']}, so kubesim's scheduler leaves it "
                f"alone. The configuration has {listed(list(profiles), 10)}."
            )
            fields = {"state": "unclaimed", "summary": summary}
        elif entry and entry.gate and not self._pod["status"].get("nominatedNodeName"):
            fields = {"state": "gated", "summary": f"The pod is held back from the queue: {entry.gate}."}
        if not len(self._scheduler.table):
            return {"summary": "The cluster has no nodes.", **fields}
        try:
            with as_if_new(self._uid, profile, self._scheduler.table):
                found = self._examine({**self._pod, "spec": edited(spec, first, POD)}, profile, first)
        except AttemptError as error:
            return {"summary": f"A plugin fails on this pod: {error}", **fields}
        return {**found, **fields}

    def _examine(self, pod: Object, profile: Profile, first: Sequence[Edit]) -> Object:
        probe = self._probe(pod, profile)
        listing = self._listing(probe, probe.table(), "")
        fields = self._tables(listing, "")
        if not (nominated := self._pod["status"].get("nominatedNodeName")):
            fields["suggestions"] = suggestions(self._pod, probe, profile, listing, first)
        if feasible := len(listing.ranking):
            if table := self._history.table(self._uid):
                recorded = Listing(table)
                focus = why_not(recorded, self._focus, "", today=False) if self._focus else None
                fields.update(recorded.fields(self._limit), source="record", focus=focus)
            last = self._attempts[-1].message if self._attempts else ""
            then = f"Its last attempt ended otherwise: {last}" if last else "It is waiting for its turn."
            return {**fields, "summary": f"The pod passes the filters on {counted(feasible, 'node')} today. {then}"}
        fields["preemption"] = preemption(probe)
        if nominated:
            return {**fields, "summary": f"Room is held for the pod on {nominated}, once its victims have left."}
        if not fields["suggestions"]:
            self._caveats.append("No change that kubesim knows of would satisfy the filters on the nearest nodes.")
        if probe.refusers:
            plugin, refusal = probe.verdicts.objections[0]
            return {**fields, "summary": f"{plugin} turns the pod down whatever the node: {refusal.reason}."}
        return {**fields, "summary": _shortage(fields)}

    def _judge(self) -> Profile:
        if self._profile:
            return self._profile
        profile = next(iter(self._scheduler.setup.profiles.values()))
        self._caveats.append(f"The nodes are judged by the profile {profile.name}, not by the pod's own scheduler.")
        return profile

    def _probe(self, pod: Object, profile: Profile) -> Probe:
        if profile.extenders:
            self._caveats.append("Extenders were not asked about today's state, and may reject or prefer other nodes.")
        return Probe(pod, profile, self._scheduler.table, self._scheduler.clock.now())

    def _listing(self, probe: Probe, table: Table, node: str) -> Listing:
        return Listing(table, node, shortfalls(probe.cycle.pod, self._scheduler.table))

    def _tables(self, listing: Listing, node: str) -> Object:
        focus = why_not(listing, self._focus, node, today=True) if self._focus else None
        return {**listing.fields(self._limit), "source": "today", "focus": focus}


def _prerequisites(spec: Object, profile: Profile) -> list[Edit]:
    """What must change before the pod is tried at all."""
    edits = []
    if spec["schedulerName"] != profile.name:
        text = f"set the pod's schedulerName to {profile.name}"
        edits.append(Edit(POD, text, 0, lambda copy: copy.update(schedulerName=profile.name)))
    if gates := [each["name"] for each in spec.get("schedulingGates", ())]:
        text = f"remove the scheduling gate{'s' * (len(gates) > 1)} {listed(gates)}"
        edits.append(Edit(POD, text, 0, lambda copy: copy.pop("schedulingGates", None), in_place=True))
    return edits


def _shortage(fields: Object) -> str:
    nearest, nodes = fields["nodes"][0], fields["counts"]["nodes"]
    causes = "; ".join(each["detail"] or each["reason"] for each in nearest["failures"])
    if nodes == 1:
        return f"The pod does not fit the only node, {nearest['name']} ({causes})."
    return f"The pod fits none of the {nodes:,} nodes. The nearest miss is {nearest['name']} ({causes})."


def _binding_summary(node: str, binding: Cycle | None) -> str:
    steps = binding.attempt.steps if binding else {}
    waits = [name for point in ("permit", "preBind") for name, text in steps.get(point, {}).items() if text == "wait"]
    return f"The pod is on its way to {node}" + (f", and waits for {listed(waits)}." if waits else ".")


def _attempt(summary: Summary) -> Object:
    return {
        "time": timestamp(summary.time),
        "profile": summary.profile,
        "result": RESULTS[summary.reason],
        "node": summary.node or None,
        "nominatedNode": summary.nominated or None,
        "message": summary.message or None,
        "repeats": summary.repeats,
    }
