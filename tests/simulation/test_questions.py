import json
import subprocess

import pytest

from kubesim.kube.errors import UserError
from kubesim.simulation.questions.capacity import capacity
from kubesim.simulation.questions.drain import chosen_nodes, drain
from kubesim.simulation.questions.fit import fit
from kubesim.simulation.sources.items import Item
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.dumps import dumped, dumped_node, restore, running_pod, workload
from tests.support.live import KUBESIM, eventually, kubesim
from tests.support.programs import program
from tools.controlplane import ControlPlane


def items(*objects):
    return [Item(obj, f"file:{line}") for line, obj in enumerate(objects, 1)]


def manifest(kind, name, replicas=None, cpu="1", **pod_spec):
    made = workload(kind, name, {"app": name}, **({} if replicas is None else {"replicas": replicas}))
    made["metadata"] = {"name": name, "namespace": "default"}
    made["spec"]["template"]["spec"] = make_pod(name, cpu=cpu, **pod_spec)["spec"]
    return made


def budget(app, **spec):
    metadata, spec = {"name": app, "namespace": "default"}, {"selector": {"matchLabels": {"app": app}}, **spec}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}


def quota(**hard):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}}


def one_per_node(app):
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def names(rows):
    return sorted(row["name"] for row in rows)


def test_fit_names_the_victims_and_those_left_without_room(sim):
    sim.create(make_node("a"), make_priority_class("high", 9), manifest("StatefulSet", "low", 2, cpu="2"))
    answer = fit(sim, items(make_pod("urgent", cpu="2", priorityClassName="high")))
    assert (answer["fits"], [(pod["name"], pod["node"]) for pod in answer["pods"]]) == (True, [("urgent", "a")])
    assert len(answer["preempted"]) == 1
    assert names(answer["preempted"]) == names(answer["displaced"])


@pytest.mark.parametrize(
    ("addition", "reason"),
    [
        pytest.param(manifest("Deployment", "web", 3), "exceeded quota", id="a quota stops a workload's pods"),
        pytest.param(make_pod("p", priorityClassName="none"), "no PriorityClass", id="admission refuses a pod"),
    ],
)
def test_what_admission_refuses_does_not_fit(sim, addition, reason):
    sim.create(make_node("a"), quota(pods="2"))
    answer = fit(sim, items(addition))
    assert not answer["fits"]
    assert reason in answer["refused"][0]


def test_a_pending_pod_of_someone_elses_does_not_decide_the_answer(sim):
    sim.create(make_node("a"), make_pod("stuck", cpu="9"))
    assert fit(sim, items(manifest("Deployment", "web", 4)))["fits"]


def test_a_cron_job_is_tried_as_one_run(sim):
    template = {"spec": {"template": {"spec": make_pod("p", cpu="9", restartPolicy="Never")["spec"]}}}
    cron = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}}
    sim.create(make_node("a"))
    assert not fit(sim, items({**cron, "spec": {"schedule": "@daily", "jobTemplate": template}}))["fits"]


def agents(how):
    """A full node, on which a DaemonSet takes 1 CPU."""
    if how == "live":
        return [make_node("a", cpu="1"), manifest("DaemonSet", "agent")]
    owner = dumped(manifest("DaemonSet", "agent"))
    pod = running_pod("agent-x", "a", owner, cpu="1", labels={"app": "agent"}, priority=5, priorityClassName="lost")
    return [dumped_node("a", cpu="1"), pod, *([owner] if how == "dormant" else [])]


@pytest.mark.parametrize("how", ["live", "dormant", "absent"])
def test_the_node_count_includes_daemon_sets(sim, how):
    restore(sim, agents(how))
    answer = fit(sim, items(manifest("Deployment", "web", 13)), items(dumped_node("template")))
    assert (answer["fits"], answer["nodesNeeded"]) == (False, 5)


def test_a_template_that_cannot_help_is_said_to(sim):
    sim.create(make_node("a"))
    assert fit(sim, items(make_pod("p", cpu="9")), items(make_node("template")))["nodesNeeded"] is None


@pytest.mark.parametrize(
    ("more", "subject", "copies", "why"),
    [
        pytest.param([], make_pod("p", cpu="1500m"), 3, "cpu short", id="CPU"),
        pytest.param([], make_pod("p"), 219, "limit of 110 pods", id="the pod count"),
        pytest.param(
            [], manifest("Deployment", "w", 9, affinity=one_per_node("w")), 2, "copy-of-w", id="anti-affinity"
        ),
        pytest.param([quota(pods="4")], make_pod("p"), 3, "exceeded quota", id="a quota"),
        pytest.param(
            [make_priority_class("hi", 9)], make_pod("p", cpu="4", priorityClassName="hi"), 1, "cpu", id="no preemption"
        ),
    ],
)
def test_capacity_counts_copies_and_says_what_runs_out(sim, more, subject, copies, why):
    sim.create(make_node("a"), make_node("b"), make_pod("there", cpu="2", nodeName="a"), *more)
    answer = capacity(sim, items(subject), "file", 1000)
    assert answer["copies"] == sum(each["copies"] for each in answer["nodes"]) == copies
    assert why in answer["why"]


def test_drain_tells_moved_stranded_lost_and_ignored_apart(sim):
    absent, job = (
        workload("ReplicaSet", "absent", {"app": "x"}),
        workload("Job", "job", {"j": "j"}, api_version="batch/v1"),
    )
    present = dumped(manifest("ReplicaSet", "present", 1, priorityClassName="lost"))
    pods = [
        running_pod("of-absent", "a", absent, cpu="1"),
        running_pod(
            "of-present", "a", present, cpu="1", labels={"app": "present"}, priority=3, priorityClassName="lost"
        ),
        running_pod("of-job", "a", job, cpu="1", restartPolicy="Never"),
        running_pod("large", "a", workload("Rollout", "large", {}, api_version="example.com/v1"), cpu="5"),
        running_pod("bare", "a"),
        running_pod("daemon", "a", workload("DaemonSet", "daemon", {})),
    ]
    restore(sim, [dumped_node("a", cpu="8", zone="x"), dumped_node("b", zone="y"), present, job, *pods])
    answer = drain(sim, chosen_nodes(sim, [], "topology.kubernetes.io/zone=x"))
    assert {row["name"]: row["to"] for row in answer["moved"]} == dict.fromkeys(
        ["of-absent", "of-job", "of-present"], "b"
    )
    assert [names(answer[key]) for key in ("stranded", "blocked", "lost", "ignored")] == [
        ["large"],
        [],
        ["bare"],
        ["daemon"],
    ]
    assert "1 Insufficient cpu" in answer["stranded"][0]["message"]
    with pytest.raises(UserError, match="there is no node c"):
        chosen_nodes(sim, ["c"], "")


@pytest.mark.parametrize(("room", "counts"), [("4", (3, 0, 0)), ("1", (1, 1, 1))], ids=["room for all", "room for one"])
@pytest.mark.parametrize("owner_in_dump", [True, False])
def test_a_budget_lets_pods_go_one_by_one_while_their_replacements_run(sim, room, counts, owner_in_dump):
    owner = dumped(manifest("ReplicaSet", "web", 3))
    status = {
        "currentHealthy": 3,
        "desiredHealthy": 2,
        "expectedPods": 3,
        "disruptionsAllowed": 1,
        "observedGeneration": 1,
    }
    pods = [running_pod(f"web-{n}", "a", owner, cpu="1", labels={"app": "web"}) for n in range(3)]
    cluster = [dumped_node("a"), dumped_node("b", cpu=room), dumped(budget("web", maxUnavailable=1), **status), *pods]
    restore(sim, [*cluster, *([owner] if owner_in_dump else [])])
    answer = drain(sim, ["a"])
    assert tuple(len(answer[key]) for key in ("moved", "stranded", "blocked")) == counts
    assert {row["budget"] for row in answer["blocked"]} <= {"web"}


def saved(path, *objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return path


def test_the_commands_ask_a_running_simulator_without_changing_it(live, tmp_path):
    live.kubesim(
        "import", "-f", saved(tmp_path / "c.json", make_node("a"), make_node("b"), manifest("Deployment", "web", 6))
    )
    live.settle()
    before, big = live.call("GET", "/api/v1/pods"), saved(tmp_path / "big.json", make_pod("big", cpu="3"))
    no = live.kubesim("fit", "--add", big, "--node-template", saved(tmp_path / "n.json", make_node("t")))
    assert (no.returncode, "It would fit with 1 more node" in no.stdout) == (1, True)
    small = saved(tmp_path / "small.json", make_pod("small", cpu="1"))
    assert live.kubesim("capacity", "--pod", small, "-ocsv").stdout.split() == ["name,copies", "a,1", "b,1"]
    drained = live.kubesim("drain", "--node=a", f"--report={tmp_path / 'r.html'}")
    assert (drained.returncode, "1 pod moved, 2 pods stranded" in drained.stdout) == (1, True)
    assert "2 pods stranded" in (tmp_path / "r.html").read_text()
    assert live.call("GET", "/api/v1/pods") == before


def test_a_misspelt_manifest_is_an_error_not_an_answer(tmp_path):
    good, bad = (
        saved(tmp_path / "good.json", make_node("a")),
        saved(tmp_path / "bad.json", make_pod("p", nodeSelecter={})),
    )
    for arguments in (
        ["fit", "-f", good, "--add", bad],
        ["capacity", "-f", good, "--pod", bad],
        ["drain", "-f", good, "-f", bad, "--node=a"],
    ):
        done = kubesim(*arguments, "-ojson")
        assert (done.returncode, done.stdout) == (2, "")
        assert f"{bad}:1" in done.stderr
        assert "nodeSelecter" in done.stderr


def test_the_real_control_plane_then_does_what_was_answered(tmp_path):
    """Only the kubelet is ours there, since the reference has none."""
    program("kube-apiserver")
    with ControlPlane() as plane:

        def kubectl(*arguments):
            command = [
                program("kubectl"),
                f"--kubeconfig={plane.kubeconfig}",
                f"--cache-dir={tmp_path}",
                *map(str, arguments),
            ]
            return subprocess.run(command, capture_output=True, text=True).stdout

        def state(app):
            """Each pod's node, or "Pending" once the scheduler has given up on it."""
            pods = json.loads(kubectl("get", "pods", f"-lapp={app}", "-ojson"))["items"]
            seen = [
                pod for pod in pods if pod["status"].get("conditions") and "deletionTimestamp" not in pod["metadata"]
            ]
            return sorted(pod["spec"].get("nodeName", "Pending") for pod in seen)

        def ask(*arguments):
            return json.loads(kubesim(*arguments, "--from-kubeconfig", plane.kubeconfig, "-ojson").stdout)

        plane.start_scheduler(plane.kubeconfig)
        plane.start_controllers(plane.kubeconfig, "deployment,replicaset,disruption,garbagecollector")
        flags = f"--kubeconfig={plane.kubeconfig}", "--controllers=kubelet", "--allow-real-cluster"
        kubelet = subprocess.Popen([*KUBESIM, "controllers", *flags], stderr=subprocess.DEVNULL)
        try:
            web = manifest("Deployment", "web", 3, nodeSelector={"pool": "web"})
            nodes = make_node("a", labels={"pool": "web"}), make_node("b", cpu="1"), make_node("c", cpu="2500m")
            kubectl("apply", "-f", saved(tmp_path / "base.json", *nodes, web, budget("web", maxUnavailable=1)))
            eventually(lambda: kubectl("get", "pdb", "web", "-ojsonpath={.status.currentHealthy}") == "3")

            extra = saved(tmp_path / "extra.json", manifest("Deployment", "extra", 5))
            assert ask("capacity", "--pod", extra)["copies"] == 4
            foreseen = sorted(pod["node"] or "Pending" for pod in ask("fit", "--add", extra)["pods"])
            kubectl("apply", "-f", extra)
            assert (
                eventually(lambda: len(now := state("extra")) == 5 and now)
                == foreseen
                == ["Pending", "a", "b", "c", "c"]
            )
            kubectl("delete", "-f", extra, "--cascade=foreground")

            kubectl("label", "node", "b", "pool=web")
            answer = ask("drain", "--node=a")
            foreseen = [row["to"] for row in answer["moved"]] + ["Pending"] * len(answer["stranded"])
            foreseen += [row["from"] for row in answer["blocked"]]
            assert sorted(foreseen) == ["Pending", "a", "b"]
            eventually(
                lambda: (kubectl("drain", "a", "--timeout=2s"), state("web") == sorted(foreseen))[1], "the drain"
            )
        finally:
            kubelet.terminate()
            kubelet.wait()
