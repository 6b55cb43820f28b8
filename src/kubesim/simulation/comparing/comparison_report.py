"""The answer of `kubesim compare`."""

from collections.abc import Iterator, Sequence

from kubesim.kube.objects import Object, dig
from kubesim.kube.wording import counted
from kubesim.simulation.comparing.contenders import Contender
from kubesim.simulation.comparing.verdicts import Verdict, judge
from kubesim.simulation.reports import Cell, Chart, Report, Table, cell_text
from kubesim.simulation.scenarios.census import UNLABELLED
from kubesim.simulation.scenarios.changing import Configure
from kubesim.simulation.scenarios.run_report import RESOURCE_MEASURES, series_of, timeline_json
from kubesim.simulation.scenarios.script import Script

NOTHING_TO_PLACE = (
    "There was nothing to place, so the configurations cannot differ. "
    "A dump's pods have nodes already: pass --reschedule to place them afresh."
)
NOT_RESCHEDULED = (
    "Only the dump's Pending pods were there to place, so no configuration can free a node. "
    "Pass --reschedule to place all its pods afresh."
)
RECONFIGURED = "A step of the scenario replaces the configuration under comparison, from then on."
_CHARTS = (("Nodes used", "nodes_used", ""), ("Pods Pending", "pending", ""), ("CPU requested", "cpu", "%"))

Measure = tuple[str, tuple[str, ...]]  # its label, and its path in a summary


def comparison_report(contenders: Sequence[Contender], today: Object, script: Script, *, rescheduled: bool) -> Report:
    """`today` is the census of the input."""
    outcomes = [outcome for each in contenders for outcome in each.outcomes.values()]
    seeds, over_time = list(contenders[0].outcomes), bool(script.steps or script.recording)
    # Once a script has changed the workload, today's placement is of something else.
    shown = today if today["nodesUsed"] and not over_time else None
    baseline = shown if _covers(today, [outcome.summary for outcome in outcomes]) else None
    idle = not any(outcome.summary["queued"] for outcome in outcomes)
    verdicts = [_verdict(each, contenders[0], baseline, over_time) for each in contenders]
    warnings = [NOTHING_TO_PLACE] if idle else [NOT_RESCHEDULED] if baseline and not rescheduled else []
    headlines = [*warnings, *(each.sentence for each in verdicts if each and not idle)]
    for each in contenders:
        if failed := [(seed, outcome.unmet[0]) for seed, outcome in each.outcomes.items() if outcome.unmet]:
            seed, first = failed[0]
            why = f"{first['step']} expected {first['expected']}, and found {first['found']} with seed {seed}"
            headlines.append(f"{each.name} FAILED in {len(failed)} of {counted(len(seeds), 'run')}: {why}.")
    caveats = [
        *warnings,
        *[RECONFIGURED] * any(isinstance(step.action, Configure) for step in script.steps),
        *dict.fromkeys(caveat for outcome in outcomes for caveat in outcome.caveats),
    ]
    json = {
        "seeds": seeds,
        "today": shown,
        "baseline": "today" if baseline else contenders[0].name,
        "configurations": list(map(_contender_json, contenders, verdicts)),
    }
    spreads = [each.spread for each in contenders]
    measures = list(_measures(spreads, over_time))
    charts = [
        Chart(
            f"{title}, with seed {seeds[0]}",
            [series_of(each.name, each.outcomes[seeds[0]].timeline, field) for each in contenders],
            unit,
        )
        for title, field, unit in _CHARTS
    ]
    title = f"Mean (least to most) over {len(seeds)} seeds" if seeds[1:] else f"With seed {seeds[0]}"
    headings = ["", *["today"] * bool(shown), *(each.name for each in contenders)]
    rows = [
        [label, *[cell_text(dig(shown, *path))] * bool(shown), *(_spread_text(dig(s, *path)) for s in spreads)]
        for label, path in measures
    ]
    table = Table(title, headings, rows, whole=True)
    runs, unmet = _runs(contenders, shown, measures), any(outcome.unmet for outcome in outcomes)
    return Report("kubesim compare", headlines, json, [table], charts, caveats, runs, is_no=unmet)


def _covers(today: Object, runs: list[Object]) -> bool:
    """Whether the input places the workload. Manifests, whose pods are yet to be made or placed, do not."""
    pods = today["placed"] + today["pending"]
    return today["placed"] > today["pending"] and all(run["placed"] + run["pending"] <= pods for run in runs)


def _verdict(contender: Contender, first: Contender, today: Object | None, over_time: bool) -> Verdict | None:
    runs = [outcome.summary for outcome in contender.outcomes.values()]
    if today:
        return judge(contender.name, runs, "today", [today] * len(runs), over_time=False)
    others = [outcome.summary for outcome in first.outcomes.values()]
    return None if contender is first else judge(contender.name, runs, f"for {first.name}", others, over_time=over_time)


def _contender_json(contender: Contender, verdict: Verdict | None) -> Object:
    runs = [
        {
            "seed": seed,
            "summary": run.summary,
            "expectations": run.expectations,
            "timeline": timeline_json(run.timeline),
        }
        for seed, run in contender.outcomes.items()
    ]
    return {
        "name": contender.name,
        "nodesSaved": verdict.nodes_saved if verdict else None,
        "verdict": verdict.sentence if verdict else None,
        "passed": not any(run.unmet for run in contender.outcomes.values()),
        "summary": contender.spread,
        "runs": runs,
    }


def _measures(spreads: list[Object], over_time: bool) -> Iterator[Measure]:
    def names_under(key: str) -> list[str]:
        return list(dict.fromkeys(name for spread in spreads for name in spread[key]))

    yield "nodes used at the end" if over_time else "nodes used", ("nodesUsed",)
    if (types := names_under("nodesUsedByType")) != [UNLABELLED]:
        yield from ((f"nodes used of type {each}", ("nodesUsedByType", each)) for each in types)
    if over_time:
        yield "nodes used at the peak", ("peakNodesUsed",)
        yield "nodes used on average", ("meanNodesUsed",)
        yield "pods Pending at the peak", ("peakPending",)
    yield "pods left Pending", ("pending",)
    yield "pods placed", ("placed",)
    yield "preemptions", ("preemptions",)
    yield from ((f"wait {each}, seconds", ("waitSeconds", each)) for each in names_under("waitSeconds"))
    for resource in names_under("resources"):
        yield from (
            (f"{resource} {label}, %", ("resources", resource, key)) for key, label in RESOURCE_MEASURES.items()
        )
    if len(zones := names_under("podsByZone")) > 1:
        yield from ((f"pods in zone {each}", ("podsByZone", each)) for each in zones)
        yield "zone skew, pods", ("zoneSkew",)
        yield "workloads all in one zone", ("workloadsInOneZone",)


def _spread_text(spread: Object | None) -> str:
    if spread is None:
        return cell_text(None)
    mean, least, most = (cell_text(spread[key]) for key in ("mean", "min", "max"))
    return least if least == most else f"{mean} ({least} to {most})"


def _runs(contenders: Sequence[Contender], today: Object | None, measures: list[Measure]) -> Table:
    def row(name: str, seed: int | None, summary: Object) -> list[Cell]:
        return [name, seed, *(dig(summary, *path) for _, path in measures)]

    rows = [row("today", None, today)] if today else []
    rows += (row(each.name, seed, run.summary) for each in contenders for seed, run in each.outcomes.items())
    return Table("Runs", ["configuration", "seed", *(".".join(path) for _, path in measures)], rows)
