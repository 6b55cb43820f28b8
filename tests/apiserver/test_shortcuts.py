"""`Sim` compares every replica and every finished write with the long way. These tests lead it through the corners."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.apiserver.request import Request
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import LIMIT_RANGES, NAMESPACES, PODS, PRIORITY_CLASSES, RESOURCE_QUOTAS, RUNTIME_CLASSES
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.sim import Sim


def named(resource, **fields):
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": "x"}, **fields}


SWITCHES = [
    (LIMIT_RANGES, named(LIMIT_RANGES, spec={"limits": [{"type": "Container", "default": {"memory": "1Gi"}}]})),
    (PRIORITY_CLASSES, make_priority_class("x", 5, globalDefault=True)),
    (PRIORITY_CLASSES, make_priority_class("x", 7)),
    (RUNTIME_CLASSES, named(RUNTIME_CLASSES, handler="h", overhead={"podFixed": {"cpu": "10m"}})),
    (RESOURCE_QUOTAS, named(RESOURCE_QUOTAS, spec={"hard": {"pods": "3", "count/events": "2"}})),
]
SPECS = [{}, {"priorityClassName": "x"}, {"runtimeClassName": "x"}, {"schedulingGates": [{"name": "g"}]}, {"oops": 1}]
NAMES = [{"name": name} for name in ("a", "b", "c", "d.e", "F", "g" * 64, "", None, 7, "h\n")]
NAMES += [{"generateName": "i-"}, {"generateName": "i-", "name": "j"}, {"generateName": "k.l-"}]

creations = st.tuples(
    st.just("pods"),
    st.sampled_from(SPECS),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=4),
    st.sampled_from([{}, {}, {"manager": "other"}, {"dry_run": True}, {"field_validation": "Ignore"}]),
)
changes = st.one_of(
    st.tuples(st.just("switch"), st.sampled_from(SWITCHES)),
    st.tuples(st.just("level"), st.sampled_from(["enforce", "warn"]), st.sampled_from(["restricted", None])),
    st.just(("wait",)),
)


@settings(max_examples=60)
@given(st.lists(creations, min_size=1, max_size=3), st.lists(changes, min_size=1, max_size=5))
def test_a_replica_is_admitted_as_the_first_pod_would_be_now(batches, between):
    sim = Sim()
    sim.create(make_node("n"))
    registry, sent = sim.server.registry, 0
    for step, *details in between:
        for _, spec, names, options in batches:
            for metadata in names:
                body, sent = {**make_pod("", "100m", **spec), "metadata": metadata}, sent + 1
                with suppress(ApiError):
                    registry.handle(Request("create", registry.catalog[PODS], "default", body=body, **options))
        if step == "switch":
            resource, obj = details[0]
            sim.delete(resource, "x") if sim.get(resource, "x") else sim.create(obj)
        elif step == "level":
            labels = {f"pod-security.kubernetes.io/{details[0]}": details[1]}
            sim.patch(NAMESPACES, "default", {"metadata": {"labels": labels}})
        sim.advance(1.5)
    assert sum(not each.finished for each in sim.shortcuts_checked) == sent


def test_replicas_share_their_spec_and_have_identities_of_their_own(sim):
    sim.create(make_pod("a", "1"))
    sim.advance(5)
    sim.create(make_pod("b", "1"))
    first, second = (record.obj for record in sim.server.store.records("pods"))
    assert first["spec"] is second["spec"]
    assert first["metadata"]["uid"] != second["metadata"]["uid"]
    assert second["metadata"]["managedFields"][0]["time"] == "2025-01-01T00:00:05Z"


def test_a_pod_is_bound_announced_and_started_by_finished_writes(sim):
    sidecar = {"name": "side", "image": "s", "restartPolicy": "Always", "resources": {"limits": {"cpu": "0.5"}}}
    sim.create(make_node("n"), make_pod("a", "1", initContainers=[{"name": "init", "image": "i"}, sidecar]))
    sim.settle()
    finished = [(each.strategy.storage, each.subresource) for each in sim.shortcuts_checked if each.finished]
    assert sorted(finished) == [("events", ""), ("pods", "binding"), ("pods", "status")]


def test_a_plain_start_gives_the_status_of_any_other():
    def status_with(**spec):
        sim = Sim()
        sim.create(make_node("n"), make_pod("a", "1", initContainers=[{"name": "init", "image": "i"}], **spec))
        sim.settle()
        return sim.get(PODS, "a")["status"]

    assert status_with() == status_with(activeDeadlineSeconds=1000)


def test_a_finished_status_conflicts_with_a_write_that_came_between(sim):
    pod = sim.create(make_pod("a"))
    sim.patch(PODS, "a", {"metadata": {"labels": {"k": "v"}}})
    with pytest.raises(ApiError, match="has been modified"):
        sim.perform(writes.amend(PODS, pod, {"status": {"phase": "Running"}}, "status", finished=True))
