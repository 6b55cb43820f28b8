import json

import pytest
from kubernetes.client import ApiClient

from kubesim.controllers.conditions import status_of
from kubesim.kube.objects import condition_of
from kubesim.kube.resources import NODES, PODS
from tests.support.builders import make_node, make_pod
from tests.support.controllers import annotated, restart_controllers, set_condition
from tests.support.sim import Sim


@pytest.fixture
def sim(sim):
    sim.create(make_node("n"))
    sim.settle()
    return sim


def start(sim, annotations=None, name="p", **spec):
    sim.create(annotated(make_pod(name, nodeName="n", **spec), annotations or {}))
    sim.advance(0)


def state(sim, name="p"):
    pod = sim.get(PODS, name)
    [container] = pod["status"]["containerStatuses"]
    [(kind, details)] = container["state"].items()
    return pod["status"]["phase"], status_of(pod, "Ready"), details.get("reason", kind), container["restartCount"]


RUNNING = ("Running", "True", "running", 0)


def test_the_python_client_reads_nodes_and_pods(sim):
    initial = [{"name": "setup", "image": "a"}, {"name": "proxy", "image": "b", "restartPolicy": "Always"}]
    start(sim, initContainers=initial)
    node, pod = (
        ApiClient()._ApiClient__deserialize(json.loads(json.dumps(obj)), kind)
        for obj, kind in ((sim.get(NODES, "n"), "V1Node"), (sim.get(PODS, "p"), "V1Pod"))
    )
    assert node.status.node_info.kubelet_version.startswith("v1.34.")
    assert pod.status.host_ip == node.status.addresses[0].address
    assert [each.state.running is not None for each in pod.status.init_container_statuses] == [False, True]
    assert {each.status for each in pod.status.conditions} == {"True"}
    assert pod.status.observed_generation == 1


def test_starting_a_pod_takes_one_write(sim):
    before = sim.server.store.revision
    start(sim)
    sim.settle()
    assert (sim.server.store.revision - before, state(sim)) == (2, RUNNING)


def test_addresses_stay_unique_across_a_restart(sim):
    start(sim, name="a")
    start(sim, name="host", hostNetwork=True)
    restart_controllers(sim)
    sim.create(make_node("m"))
    start(sim, name="b")
    pods = {each["metadata"]["name"]: each["status"]["podIP"] for each in sim.list(PODS)}
    hosts = [each["status"]["addresses"][0]["address"] for each in sim.list(NODES)]
    assert pods["host"] == hosts[0]
    assert len({*pods.values(), *hosts}) == 4


@pytest.mark.parametrize(
    ("policy", "code", "after"),
    [
        ("Never", "0", ("Succeeded", "False", "Completed", 0)),
        ("Never", "3", ("Failed", "False", "Error", 0)),
        ("OnFailure", "0", ("Succeeded", "False", "Completed", 0)),
        ("OnFailure", "3", ("Running", "True", "running", 1)),
        ("Always", "0", ("Running", "True", "running", 1)),
    ],
)
def test_run_for_ends_a_run_and_settling_does_not_wait(sim, policy, code, after):
    sim.advance(0.75)
    start(sim, {"kubesim.io/run-for": "1m30s", "kubesim.io/exit-code": code}, restartPolicy=policy)
    sim.settle()
    sim.advance(89.9)
    assert state(sim) == RUNNING
    sim.advance(0.2)
    assert state(sim) == after


def test_a_failing_container_backs_off_and_the_cluster_still_settles(sim):
    start(sim, {"kubesim.io/exit-code": "1"})
    sim.settle()
    assert state(sim) == ("Running", "False", "CrashLoopBackOff", 1)
    restart_controllers(sim)
    sim.advance(10 + 1 + 20 + 1 + 39)
    sim.settle()
    assert state(sim) == ("Running", "False", "CrashLoopBackOff", 3)


def test_a_run_of_no_length_does_not_spin(sim):
    start(sim, {"kubesim.io/run-for": "0s"})
    sim.settle()
    assert state(sim) == ("Running", "False", "CrashLoopBackOff", 1)


def test_settling_waits_out_a_start_delay(sim):
    start(sim, {"kubesim.io/start-delay": "20s"})
    began = sim.clock.now()
    assert state(sim) == ("Running", "False", "running", 0)
    sim.settle()
    assert (state(sim), sim.clock.now() - began) == (RUNNING, 20)


def test_a_helm_hook_finishes_and_its_sidecar_stops(sim):
    sidecar = {"name": "proxy", "image": "b", "restartPolicy": "Always"}
    start(sim, {"helm.sh/hook": "test"}, restartPolicy="Never", initContainers=[sidecar])
    sim.settle()
    assert state(sim) == ("Succeeded", "False", "Completed", 0)
    assert "terminated" in sim.get(PODS, "p")["status"]["initContainerStatuses"][0]["state"]


@pytest.mark.parametrize(
    ("key", "value"), [("run-for", "90"), ("run-for", "-1s"), ("start-delay", "soon"), ("exit-code", "256")]
)
def test_an_unreadable_value_is_reported_once_and_ignored(sim, key, value):
    start(sim, {f"kubesim.io/{key}": value}, restartPolicy="Never")
    sim.advance(1000)
    [(reason, message)] = sim.events_of("p")
    assert (reason, state(sim)) == ("InvalidAnnotation", RUNNING)
    assert message.startswith(f'Ignoring kubesim.io/{key}: "{value}" is not a')


def test_the_active_deadline_fails_a_pod(sim):
    start(sim, activeDeadlineSeconds=60)
    sim.advance(59)
    assert state(sim) == RUNNING
    sim.advance(1)
    assert state(sim) == ("Failed", "False", "Error", 0)
    assert sim.get(PODS, "p")["status"]["reason"] == "DeadlineExceeded"


def test_readiness_follows_its_gate(sim):
    start(sim, readinessGates=[{"conditionType": "example.com/open"}])
    assert condition_of(sim.get(PODS, "p"), "Ready")["reason"] == "ReadinessGatesNotReady"
    for value in ("True", "False", "True"):
        set_condition(sim, PODS, "p", "example.com/open", value)
        sim.settle()
        assert state(sim)[1] == value


@pytest.mark.parametrize("reason", ["", "ContainersNotReady"])
def test_a_ready_condition_from_a_user_stands(sim, reason):
    start(sim)
    set_condition(sim, PODS, "p", "Ready", "False", reason=reason)
    sim.settle()
    restart_controllers(sim)
    assert state(sim) == ("Running", "False", "running", 0)


def test_a_status_from_a_user_is_completed_not_replaced(sim):
    sim.create(make_pod("p", nodeName="n"))
    status = {"phase": "Running", "startTime": "2024-01-01T00:00:00Z"}
    sim.patch(PODS, "p", {"status": status}, "status")
    sim.settle()
    assert (state(sim), sim.get(PODS, "p")["status"]["startTime"]) == (RUNNING, status["startTime"])


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_finished_pod_is_never_revived(sim, phase):
    sim.create(make_pod("p", nodeName="n"))
    finished = sim.patch(PODS, "p", {"status": {"phase": phase}}, "status")
    sim.settle()
    assert sim.get(PODS, "p") == finished


def test_pods_wait_for_their_node_to_be_ready(sim):
    set_condition(sim, NODES, "n", "Ready", "False")
    start(sim)
    sim.settle()
    assert (status_of(sim.get(NODES, "n"), "Ready"), sim.get(PODS, "p")["status"]["phase"]) == ("False", "Pending")
    set_condition(sim, NODES, "n", "Ready", "True")
    sim.settle()
    assert state(sim) == RUNNING


def test_a_finalizer_keeps_a_deleted_pod_in_its_phase(sim):
    start(sim)
    sim.patch(PODS, "p", {"metadata": {"finalizers": ["example.com/hold"]}})
    sim.delete(PODS, "p")
    sim.settle()
    assert state(sim) == RUNNING
    sim.patch(PODS, "p", {"metadata": {"finalizers": None}})
    assert sim.get(PODS, "p") is None


def test_a_deleted_pod_that_only_its_job_tracks_fails():
    sim = Sim(controllers="kubelet")
    sim.create(make_node("n"))
    start(sim, restartPolicy="Never")
    sim.patch(PODS, "p", {"metadata": {"finalizers": ["batch.kubernetes.io/job-tracking"]}})
    sim.delete(PODS, "p")
    sim.settle()
    assert state(sim) == ("Failed", "False", "Error", 0)


def test_a_new_image_restarts_the_container(sim):
    start(sim)
    [container] = sim.get(PODS, "p")["spec"]["containers"]
    sim.patch(PODS, "p", {"spec": {"containers": [{**container, "image": "app:2"}]}})
    sim.settle()
    status = sim.get(PODS, "p")["status"]
    assert state(sim) == ("Running", "True", "running", 1)
    assert (status["containerStatuses"][0]["image"], status["observedGeneration"]) == ("app:2", 2)


def test_a_resize_waits_for_room(sim):
    def resize(cpu):
        [container] = sim.get(PODS, "p")["spec"]["containers"]
        changed = {**container, "resources": {"requests": {"cpu": cpu}}}
        sim.patch(PODS, "p", {"spec": {"containers": [changed]}}, "resize")

    def granted():
        sim.settle()
        pod = sim.get(PODS, "p")
        pending = condition_of(pod, "PodResizePending") or {}
        return pod["status"]["containerStatuses"][0]["resources"]["requests"]["cpu"], pending.get("reason")

    start(sim, cpu="1")
    start(sim, name="neighbour", cpu="2")
    for cpu, outcome in (("2", ("2", None)), ("5", ("2", "Infeasible")), ("3", ("2", "Deferred"))):
        resize(cpu)
        assert granted() == outcome
    sim.delete(PODS, "neighbour")
    assert (granted(), state(sim)) == (("3", None), RUNNING)
