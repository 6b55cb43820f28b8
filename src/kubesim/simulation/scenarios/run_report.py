"""The answer of `kubesim run`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter

from kubesim.apiserver.store import Store
from kubesim.kube.marks import ORIGINAL_NODE
from kubesim.kube.objects import Object, annotations_of, condition_of, dig, is_terminating, key_of
from kubesim.kube.resources import PODS
from kubesim.kube.wording import counted
from kubesim.simulation.reports import Chart, Report, Series, Table, duration_text, listing
from kubesim.simulation.scenarios.playing import Outcome
from kubesim.simulation.scenarios.tracker import Sample

RESOURCE_MEASURES = {
    "allocated": "requested",
    "allocatedOnUsedNodes": "requested on used nodes",
    "stranded": "stranded",
}


def series_of(name: str, timeline: Sequence[Sample], field: str) -> Series:
    return Series(name, list(map(attrgetter("at", field), timeline)))


def timeline_json(timeline: Sequence[Sample]) -> Object:
    keys = ("at", "placed", "pending", "nodes", "nodesUsed", "cpu", "memory")
    return dict(zip(keys, zip(*timeline, strict=True), strict=True))


def run_report(store: Store, outcome: Outcome) -> Report:
    pods = sorted(
        (_entry(record.obj) for record in store.records(PODS.name)), key=lambda p: (p["namespace"], p["name"])
    )
    summary = {
        "pods": len(pods),
        "phases": dict(sorted(Counter(pod["phase"] for pod in pods).items())),
        "moved": sum(bool(pod["node"]) and pod["originalNode"] not in (None, pod["node"]) for pod in pods),
        **outcome.summary,
    }
    json = {
        "pods": pods,
        "summary": summary,
        "passed": not outcome.unmet,
        "expectations": outcome.expectations,
        "steps": outcome.steps,
        "timeline": timeline_json(outcome.timeline),
    }
    csv = listing(pods, "namespace", "name", "node", "phase", "message")
    tables = [*_script_tables(outcome), *_state_tables(pods, summary)]
    headlines, charts = list(_headlines(summary, outcome)), _charts(outcome.timeline)
    return Report("kubesim run", headlines, json, tables, charts, outcome.caveats, csv, is_no=bool(outcome.unmet))


def _entry(pod: Object) -> Object:
    (namespace, name), node = key_of(pod), pod["spec"].get("nodeName") or None
    return {
        "namespace": namespace,
        "name": name,
        "node": node,
        "phase": pod["status"].get("phase", "Pending"),
        "message": None if node else dig(condition_of(pod, "PodScheduled"), "message"),
        "terminating": is_terminating(pod),
        "originalNode": annotations_of(pod).get(ORIGINAL_NODE) or None,
    }


def _headlines(summary: Object, outcome: Outcome) -> Iterator[str]:
    if total := len(outcome.expectations):
        verdict = "FAILED" if outcome.unmet else "Passed"
        yield f"{verdict}: {total - len(outcome.unmet)} of {counted(total, 'expectation')} met."
    elapsed = summary["simulatedSeconds"]
    finished = sum(summary["phases"].get(phase, 0) for phase in ("Succeeded", "Failed"))
    yield (
        f"{f'After {duration_text(elapsed)}: ' if elapsed else ''}{counted(summary['placed'], 'pod')} placed, "
        f"{summary['pending']:,} Pending{f', {finished:,} finished' if finished else ''}; "
        f"{summary['nodesUsed']:,} of {counted(summary['nodes'], 'node')} used."
    )
    if summary["moved"]:
        yield f"{counted(summary['moved'], 'pod')} landed on another node than in the input."
    if summary["preemptions"]:
        yield f"Preemption evicted {counted(summary['preemptions'], 'pod')}."
    if summary["waitSeconds"]["max"]:
        waits = ", ".join(f"{name} {duration_text(seconds)}" for name, seconds in summary["waitSeconds"].items())
        yield f"Waiting for a node, over {counted(summary['queued'], 'pod')}: {waits}."


def _script_tables(outcome: Outcome) -> Iterator[Table]:
    entries = [*outcome.expectations, *outcome.steps]
    one_scenario = len({each["step"].partition(": ")[0] for each in entries}) == 1

    def when(entry: Object) -> list[str]:
        return [duration_text(entry["at"]), entry["step"].split(": ", 1)[-1] if one_scenario else entry["step"]]

    results = sorted(outcome.expectations, key=lambda each: each["met"])
    rows = [["met" if each["met"] else "NOT MET", *when(each), each["found"], each["expected"]] for each in results]
    yield Table("Expectations", ("RESULT", "AT", "STEP", "FOUND", "EXPECTED"), rows)
    yield Table("Steps", ("AT", "STEP", "OUTCOME"), [[*when(each), each["outcome"]] for each in outcome.steps])


def _state_tables(pods: list[Object], summary: Object) -> Iterator[Table]:
    live = [pod for pod in pods if pod["phase"] not in ("Succeeded", "Failed")]
    waiting = [pod for pod in live if not (pod["node"] or pod["terminating"])]
    untried = "No scheduler has tried it: no profile has its schedulerName, or a plugin holds it back."
    yield Table("Pending", ("POD", "WHY"), [[_name(pod), pod["message"] or untried] for pod in waiting])
    if summary["nodes"]:
        rows = [[name, *(each[key] for key in RESOURCE_MEASURES)] for name, each in summary["resources"].items()]
        yield Table("Resources, in percent", ("RESOURCE", *map(str.upper, RESOURCE_MEASURES.values())), rows)
    rows = [[_name(p), "Terminating" if p["terminating"] else p["phase"], p["node"]] for p in live if p["node"]]
    yield Table("Placed", ("POD", "STATUS", "NODE"), rows)


def _name(pod: Object) -> str:
    return f"{pod['namespace']}/{pod['name']}"


def _charts(timeline: Sequence[Sample]) -> list[Chart]:
    def chart(title: str, unit: str = "", **lines: str) -> Chart:
        return Chart(title, [series_of(name, timeline, field) for name, field in lines.items()], unit)

    return [
        chart("Pods", placed="placed", Pending="pending"),
        chart("Nodes", used="nodes_used", all="nodes"),
        chart("Requested, of all nodes' capacity", "%", CPU="cpu", memory="memory"),
    ]
