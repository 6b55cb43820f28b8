"""A dump is stored without validation, so whatever it holds reaches the scheduler and the controllers."""

from functools import cache
from random import Random

import pytest

from kubesim.apiserver.patch.merge import merge_patch
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import deep_copy
from kubesim.kube.resources import NODES, PODS
from tests.faults.fuzzing import EFFORT, damaged, some_of_everything
from tests.support.builders import make_node, make_pod
from tests.support.dumps import restore
from tests.support.sim import Sim


@cache
def dump():
    sim = Sim()
    sim.create(*some_of_everything())
    sim.settle()
    store = sim.server.store
    objects = [deep_copy(record.obj) for name in store.storages() if name != "events" for record in store.records(name)]
    for each in objects:
        each["metadata"].pop("managedFields", None)
    return objects


@pytest.mark.parametrize("seed", range(10 * EFFORT))
def test_a_damaged_dump_is_imported_or_refused_and_the_cluster_goes_on_working(sim, caplog, seed):
    random = Random(seed)
    objects = [damaged(each, random) if random.random() < 0.5 else deep_copy(each) for each in dump()]
    typed = [each for each in objects if type(each.get("kind")) is str and type(each.get("apiVersion")) is str]
    try:
        restore(sim, typed, reschedule=seed % 2 == 0)
    except (ApiError, UserError) as refusal:
        assert sim.list(NODES) == [], refusal
    sim.settle()
    for pod in sim.list(PODS)[::3]:  # Wakes their owners.
        sim.delete(PODS, pod["metadata"]["name"], pod["metadata"]["namespace"])
    sim.create(
        make_node("fresh"), make_pod("probe", namespace="kube-public", nodeSelector={"kubernetes.io/hostname": "fresh"})
    )
    sim.settle()
    assert sim.get(PODS, "probe", "kube-public")["status"]["phase"] == "Running"
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "changes", "field"),
    [
        ("Pod", {"spec": {"containers": None}}, "spec.containers"),
        ("Node", {"metadata": {"creationTimestamp": "9999-12-31T23:59:59Z"}}, "metadata.creationTimestamp"),
        ("CustomResourceDefinition", {"spec": {"versions": None}}, "spec.versions"),
        ("DaemonSet", {"spec": {"selector": {"matchLabels": {"app": "other"}}}}, "spec.template.metadata.labels"),
        ("StatefulSet", {"spec": {"volumeClaimTemplates": [{}]}}, "spec.volumeClaimTemplates"),
        ("Deployment", {"spec": {"strategy": {"rollingUpdate": {"maxSurge": ""}}}}, "rollingUpdate.maxSurge"),
    ],
)
def test_what_no_cluster_could_hold_is_left_out_by_its_field(sim, kind, changes, field):
    obj = merge_patch(next(each for each in dump() if each["kind"] == kind), changes)
    assert field in str(restore(sim, [obj])["skipped"])
    assert sim.list(sim.server.registry.catalog.for_kind(obj["apiVersion"], kind).resource) == []
