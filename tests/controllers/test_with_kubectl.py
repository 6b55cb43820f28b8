import json

from tests.support.builders import make_node, make_pod
from tests.support.controllers import annotated, make_budget, make_config, make_namespace, owned_by

PATIENCE = "--timeout=100s"


def listed(live, *what):
    return live.kubectl("get", *what, "-o", "name").stdout.split()


def test_drain_stops_at_the_budget(live):
    pods = [make_pod(name, labels={"app": "web"}, nodeName="n") for name in ("a", "b")]
    live.kubectl("create", "-f", "-", stdin=[make_node("n"), *pods, make_budget(minAvailable=1)])
    live.settle()
    refused = live.kubectl("drain", "n", "--force", "--timeout=4s", check=False)
    live.settle()
    assert "would violate the pod's disruption budget" in refused.stderr
    assert len(listed(live, "pods")) == 1
    live.kubectl("patch", "pdb", "web", "--type=merge", "-p", '{"spec":{"minAvailable":0}}')
    live.settle()
    live.kubectl("drain", "n", "--force", PATIENCE)
    assert listed(live, "pods") == []


def test_wait_sees_a_pod_become_ready_and_another_finish(live):
    slow = annotated(make_pod("slow"), {"kubesim.io/start-delay": "500ms"})
    brief = annotated(make_pod("brief", restartPolicy="Never"), {"kubesim.io/run-for": "500ms"})
    live.kubectl("create", "-f", "-", stdin=[make_node("n"), slow, brief])
    assert "condition met" in live.kubectl("wait", "pod/slow", "--for=condition=Ready", PATIENCE).stdout
    finished = live.kubectl("wait", "pod/brief", "--for=jsonpath={.status.phase}=Succeeded", PATIENCE)
    assert "condition met" in finished.stdout


def test_failing_a_node_as_the_manual_says(live):
    live.kubectl("create", "-f", "-", stdin=[make_node("n")])
    live.settle()
    failure = '{"status":{"conditions":[{"type":"Ready","status":"False"}]}}'
    live.kubectl("patch", "node", "n", "--subresource=status", "-p", failure)
    live.settle()
    effects = live.kubectl("get", "node", "n", "-o", "jsonpath={.spec.taints[*].effect}").stdout
    assert effects == "NoSchedule NoExecute"


def test_cascading_and_namespace_deletions_return_when_all_has_gone(live):
    live.kubectl("create", "-f", "-", stdin=[make_node("n"), make_namespace("team"), make_config("owner", "team")])
    owner = json.loads(live.kubectl("get", "configmap/owner", "-n", "team", "-o", "json").stdout)
    pods = [owned_by(make_pod("owned", namespace="team"), owner), make_pod("free", namespace="team")]
    live.kubectl("create", "-f", "-", stdin=pods)
    live.settle()
    live.kubectl("delete", "configmap/owner", "-n", "team", "--cascade=foreground", PATIENCE)
    assert listed(live, "pods", "-A") == ["pod/free"]
    live.kubectl("delete", "namespace", "team", PATIENCE)
    assert listed(live, "pods,events", "-A") == []
