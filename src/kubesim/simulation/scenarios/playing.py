"""Plays a script on a cluster, in virtual time."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter
from random import Random

from kubesim.apiserver.identity import Identities
from kubesim.apiserver.server import ApiServer
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.kube.resources import SCHEDULER_CONFIGURATION_KEY, SCHEDULER_CONFIGURATIONS
from kubesim.kube.wording import counted
from kubesim.simulation.caveats import caveats_of
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.scenarios.census import Census
from kubesim.simulation.scenarios.loose_ends import loose_ends
from kubesim.simulation.scenarios.recording import Recording, apply_change
from kubesim.simulation.scenarios.scenario import Step
from kubesim.simulation.scenarios.script import Script
from kubesim.simulation.scenarios.stage import Course, Cue, Stage
from kubesim.simulation.scenarios.tracker import Sample, Tracker
from kubesim.simulation.settings import SCHEDULER

TIMELINE_SLICES = 200
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


@dataclass(frozen=True)
class Outcome:
    summary: Object
    steps: list[Object]
    expectations: list[Object]
    timeline: list[Sample]
    caveats: list[str]

    @property
    def unmet(self) -> list[Object]:
        return [each for each in self.expectations if not each["met"]]


def rehearse(cluster: LocalCluster, script: Script) -> None:
    """Tries the steps on a copy where no component runs, to find their mistakes first. Raises UserError."""
    if script.steps:
        copy = ApiServer(cluster.clock, "rehearsal", cluster.server.store.copy())
        _perform(_stage(cluster, copy, script, None), copy, script, lambda moment: None)


def play(cluster: LocalCluster, script: Script, tracker: Tracker | None = None) -> Outcome:
    """Leaves the cluster settled."""
    server, start = cluster.server, cluster.clock.now()
    # As a copy of the loaded cluster would have them, so that `run` repeats one of `compare`'s runs.
    server.registry.identities = Identities(f"{cluster.settings.seed}/{server.store.revision}")
    tracker = tracker or Tracker(server.store, cluster.clock)
    stage = _stage(cluster, server, script, tracker)

    def advance_to(moment: float) -> None:
        cluster.advance(max(0, start + moment - cluster.clock.now()))

    steps = _perform(stage, server, script, advance_to)
    advance_to(max((scenario.duration for scenario in script.scenarios), default=0))
    cluster.settle()
    for step in (step for scenario in script.scenarios for step in scenario.closing):
        step.action.perform(Cue(stage, step.where, Random(0)))
    samples = tracker.samples()
    summary = {**Census(server.store).as_json(), **_over_time(tracker, samples)}
    if script.steps and not any(scenario.duration for scenario in script.scenarios):
        stage.caveats += loose_ends(server.store)
    caveats = list(dict.fromkeys([*caveats_of(server.store), *stage.caveats]))
    return Outcome(summary, steps, stage.expectations, list(_thinned(samples)), caveats)


def _stage(cluster: LocalCluster, server: ApiServer, script: Script, tracker: Tracker | None) -> Stage:
    targets = (getattr(step.action, "target", None) for step in script.steps)
    named = frozenset(target.name for target in targets if target and target.name)
    return Stage(cluster, server.registry, tracker, script.allow_extenders, named)


def _perform(stage: Stage, server: ApiServer, script: Script, advance_to: Callable[[float], None]) -> list[Object]:
    """Steps overlap, and the components catch up between any two turns. Returns what each step did."""
    seed = stage.cluster.settings.seed
    courses = [
        (step.at, step.where, _course_of(step, Cue(stage, step.where, Random(f"{seed}/{number}"))))
        for number, step in enumerate(script.steps)
    ]
    if script.recording:
        courses.insert(0, (0, "recording", _replay(stage, server, script.recording)))
    log: list[Object] = [{"step": where, "at": at} for at, where, _ in courses]
    agenda = sorted((at, number) for number, (at, _, _) in enumerate(courses))
    while agenda:
        moment, number = heapq.heappop(agenda)
        advance_to(moment)
        try:
            heapq.heappush(agenda, (round(moment + next(courses[number][2]), 6), number))
        except StopIteration as end:
            log[number].update(endedAt=round(moment, 3), outcome=end.value)
    return sorted(log, key=lambda entry: entry["at"])


def _course_of(step: Step, cue: Cue) -> Course:
    try:
        outcome = step.action.perform(cue)
        return outcome if isinstance(outcome, str) else (yield from outcome)
    except UserError as error:
        raise UserError(f"{step.where}: {error}") from None


def _replay(stage: Stage, server: ApiServer, recording: Recording) -> Course:
    reached, profiles, version = recording.start, list[str](), object()
    for time, changes in groupby(recording.changes, attrgetter("time")):
        yield round(time - reached, 6)
        reached = time
        if version is not (version := server.store.get(SCHEDULER_CONFIGURATIONS.name, SCHEDULER_CONFIGURATION_KEY)):
            profiles = [each["schedulerName"] for each in stage.cluster.ask(SCHEDULER, "configuration")["profiles"]]
        stage.caveats += filter(None, [apply_change(server, change, profiles) for change in changes])
    return f"played {counted(len(recording.changes), 'change')} to {counted(len(recording.opening), 'object')}"


def _over_time(tracker: Tracker, samples: Sequence[Sample]) -> Object:
    waits, elapsed = sorted(tracker.waits(tracker.stays)), tracker.elapsed
    node_seconds = sum(before.nodes_used * (after.at - before.at) for before, after in pairwise(samples))
    return {
        "simulatedSeconds": elapsed,
        "queued": len(waits),
        "waitSeconds": {
            name: waits[math.ceil(len(waits) * rank / 100) - 1] if waits else 0 for name, rank in PERCENTILES.items()
        },
        "preemptions": sum(stay.preempted for stay in tracker.stays),
        "peakPending": max(sample.pending for sample in samples),
        "peakNodesUsed": max(sample.nodes_used for sample in samples),
        "meanNodesUsed": round(node_seconds / elapsed, 2) if elapsed else samples[-1].nodes_used,
    }


def _thinned(samples: Sequence[Sample]) -> Iterator[Sample]:
    """Of each slice of time, the last sample and those with the peaks."""
    width = samples[-1].at / TIMELINE_SLICES or 1
    for _, members in groupby(samples, lambda sample: sample.at // width if sample.at else -1):
        group = list(members)
        yield from sorted(
            {group[-1], *(max(group, key=attrgetter(field)) for field in ("pending", "nodes_used", "cpu"))}
        )
