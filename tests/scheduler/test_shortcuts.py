"""What the scheduler remembers from pod to pod changes no attempt."""

import copy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.kube.resources import EVENTS, NODES, PODS
from kubesim.scheduler import foresight, ledger, node_table, pod_info, shapes
from kubesim.scheduler.explain.probe import with_node, without_pods
from kubesim.scheduler.node_view import NodeView
from kubesim.scheduler.placement import Placer
from kubesim.scheduler.plugins import kept_scores
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.judging import cycle_for, fresh_scheduler, objections, scheduler_of
from tests.support.random_world import World
from tests.support.sim import Sim
from tools.conformance.scheduling.families.base import name_of

SHAPING = ("tolerations", "nodeSelector", "affinity", "topologySpreadConstraints", "volumes", "initContainers")


def attempt_on(scheduler, pod):
    """By node name, since rows depend on the order in which nodes came and went."""
    cycle, placer = cycle_for(scheduler, pod), Placer(Random(0))
    cycle.foresight = foresight.foresee(cycle)
    attempt, names = cycle.attempt, scheduler.table.names
    if not (dead_end := placer.search(cycle)):
        placer.score(cycle)
    feasible = [names[row] for row in attempt.feasible]
    return {
        "message": dead_end and dead_end.message,
        "steps": [(point, list(outcomes.items())) for point, outcomes in attempt.steps.items()],
        "filters": attempt.filters,
        "objections": [
            (plugin, each.reason, sorted(names[row] for row in each.nodes.nonzero()[0]))
            for plugin, each in (attempt.verdicts.objections if attempt.verdicts else ())
        ],
        "scores": [
            (each.plugin, each.weight, sorted(zip(feasible, each.raw, each.normalized, strict=True)))
            for each in attempt.scores
        ],
        "totals": sorted(zip(feasible, attempt.totals, strict=bool(attempt.scores))),
    }, len(attempt.timings)


def relatives(case, probe):
    """The probe, and pods that differ from it in little, which a careless key would take for it."""
    plain = {**probe, "spec": {key: value for key, value in probe["spec"].items() if key not in SHAPING}}
    yield from (probe, plain)
    for key in case.some(SHAPING, 2, 2):
        if key in probe["spec"]:
            yield {**probe, "spec": {**plain["spec"], key: probe["spec"][key]}}
    other, changed = case.pick(*case.pods, *case.probes), copy.deepcopy(case.pick(probe, plain))
    field = case.pick("image", "ports", "resources")
    changed["spec"]["containers"][0][field] = other["spec"]["containers"][0].get(field, {} if field != "ports" else [])
    changed["metadata"]["labels"] = other["metadata"].get("labels", {})
    yield changed


def without_shortcuts(sim, pods):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(foresight, "MAX_NODES_WITHOUT", 10**6)
        patch.setattr(kept_scores, "RUN_WORTH_KEEPING", 10**6)
        patch.setattr(pod_info, "shape_of", lambda pod: shapes.Shape("volumes" in pod["spec"]))
        patch.setattr(pod_info, "_shared_requests", pod_info._requests_of)
        scheduler = fresh_scheduler(sim)
        return [attempt_on(scheduler, pod) for pod in pods]


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.booleans())
def test_attempts_with_every_shortcut_equal_those_of_a_new_scheduler_with_none(seed, cramped):
    world, calls_saved = World(seed), 0
    case, sim = world.case, world.sim
    pods = [each for probe in case.some(world.probes, 3, 3) for each in relatives(case, probe)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(foresight, "MAX_NODES_WITHOUT", 0)
        patch.setattr(foresight, "ATTEMPTS_WITHOUT", 0)
        patch.setattr(kept_scores, "RUN_WORTH_KEEPING", 1)
        if cramped:
            patch.setattr(node_table, "MAX_REMEMBERED", 40)
            patch.setattr(ledger, "MAX_TALLIES", 8)
            patch.setattr(ledger, "MAX_GROUPINGS", 1)
        for number in range(20):
            if case.chance(0.5):
                world.change(number)
            else:  # Only pods change, so that all that is remembered stays in use.
                arrival = copy.deepcopy(case.pick(*case.probes))
                arrival["metadata"]["name"] = f"arrival-{number}"
                arrival["spec"]["nodeName"] = name_of(case.pick(*sim.list(NODES)))
                sim.create(arrival)
                if case.chance(0.3):
                    leaver = case.pick(*(each for each in sim.list(PODS) if "nodeName" in each["spec"]))
                    sim.delete(PODS, name_of(leaver), leaver["metadata"]["namespace"], grace_seconds=0)
            pods.reverse()  # The last pod's requests then come first again, after the change.
            for pod, (expected, calls) in zip(pods, without_shortcuts(sim, pods), strict=True):
                found, fewer_calls = attempt_on(scheduler_of(sim), pod)
                assert found == expected
                calls_saved += max(calls - fewer_calls, 0)
    assert calls_saved or cramped


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_a_cycle_judges_as_before_once_a_supposed_change_is_undone(seed):
    world = World(seed)
    scheduler = scheduler_of(world.sim)
    table, cycles = scheduler.table, [cycle_for(scheduler, each) for each in world.probes]
    before = [objections(each, NodeView(table)) for each in cycles]
    cordoned = {**table.nodes[0].obj, "spec": {"unschedulable": not table.nodes[0].unschedulable}}
    with without_pods(table.placed, [pod.uid for pod, _ in table.placed]), with_node(table, cordoned):
        pass
    assert [objections(each, NodeView(table)) for each in cycles] == before


def story_of_preemptions(seed):
    """Full nodes and runs of like preemptors, while pods start and leave, and nodes change. Returns every outcome."""
    random, sim = Random(seed), Sim(components=("scheduler",))
    sim.create(*(make_priority_class(f"class-{value}", value) for value in range(1, 5)))
    for number in range(6):
        sim.create(make_node(f"node-{number}", cpu="4"))
        for index in range(4):
            level = f"class-{random.randint(1, 2)}"
            sim.create(make_pod(f"old-{number}-{index}", "1", nodeName=f"node-{number}", priorityClassName=level))
    cpu, level = "2", "class-3"
    for number in range(25):
        if random.random() < 0.2:
            cpu, level = random.choice("123"), f"class-{random.randint(3, 4)}"
        placed = [each for each in sim.list(PODS) if "nodeName" in each["spec"]]
        for pod in random.sample(placed, min(len(placed), 4)):
            sim.patch(
                PODS, name_of(pod), {"status": {"startTime": f"2025-01-{random.randint(10, 28)}T00:00:00Z"}}, "status"
            )
        for pod in placed:
            if "deletionTimestamp" in pod["metadata"] and random.random() < 0.4:
                sim.delete(PODS, name_of(pod), grace_seconds=0)
        node = f"node-{random.randrange(6)}"
        if random.random() < 0.15:
            sim.patch(NODES, node, {"status": {"allocatable": {"cpu": random.choice("345")}}}, "status")
        sim.create(make_pod(f"late-{number}", "1", nodeName=node, priorityClassName="class-1"))
        sim.create(make_pod(f"urgent-{number}", cpu, priorityClassName=level))
        sim.settle()
    return [(each["involvedObject"]["name"], each["reason"], each["message"]) for each in sim.list(EVENTS)], sim.list(
        PODS
    )


@settings(max_examples=6)
@given(st.integers(0, 2**32))
def test_remembered_victims_are_those_that_would_be_chosen_afresh(seed):
    events, pods = story_of_preemptions(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(foresight, "MAX_NODES_WITHOUT", 0)
        assert story_of_preemptions(seed) == (events, pods)
    assert sum(reason == "Preempted" for _, reason, _ in events) > 5
