import sys
import textwrap

import kr8s
import pytest
from kubernetes import client, config, dynamic, watch

from tests.clients.samples import CRDS, WIDGETS, config_map, deployment, widget, widget_definition
from tests.support.background import running
from tests.support.builders import make_node, make_pod
from tests.support.live import PATIENCE_SECONDS, eventually


@pytest.fixture
def api(live):
    with config.new_client_from_config(str(live.kubeconfig)) as connection:
        yield connection


def test_typed_create_watch_read_patch_and_delete(live, api):
    core = client.CoreV1Api(api)
    core.create_node(make_node("one"))
    created = core.create_namespaced_pod("default", make_pod("web", "500m"))
    since = {"resource_version": created.metadata.resource_version, "timeout_seconds": PATIENCE_SECONDS}
    changes = (event["object"] for event in watch.Watch().stream(core.list_namespaced_pod, "default", **since))
    assert next(pod for pod in changes if pod.status.phase == "Running").spec.node_name == "one"
    changes.close()

    live.settle()
    assert core.read_node("one").status.allocatable["cpu"] == "4"
    events = core.list_namespaced_event("default", field_selector="involvedObject.name=web").items
    assert "Scheduled" in [each.reason for each in events]
    core.patch_namespaced_pod("web", "default", {"metadata": {"labels": {"tier": "front"}}})
    assert [pod.metadata.name for pod in core.list_pod_for_all_namespaces(label_selector="tier").items] == ["web"]

    core.delete_namespaced_pod("web", "default")
    live.settle()
    with pytest.raises(client.ApiException) as refusal:
        core.read_namespaced_pod("web", "default")
    assert refusal.value.status == 404


def test_typed_scale(live, api):
    apps = client.AppsV1Api(api)
    apps.create_namespaced_deployment("default", deployment("web", 1))
    assert apps.patch_namespaced_deployment_scale("web", "default", {"spec": {"replicas": 3}}).spec.replicas == 3
    live.settle()
    assert apps.read_namespaced_deployment("web", "default").status.replicas == 3


def test_dynamic_apply_and_watch_of_a_custom_resource(live, api, tmp_path):
    live.call("POST", CRDS, widget_definition())
    discovery = dynamic.DynamicClient(api, cache_file=str(tmp_path / "discovery"))
    widgets = discovery.resources.get(api_version="example.com/v1", kind="Widget")
    first = widgets.server_side_apply(widget("a", 1), namespace="default", field_manager="one")
    with pytest.raises(dynamic.exceptions.ConflictError):
        widgets.server_side_apply(widget("a", 2), namespace="default", field_manager="two")
    widgets.server_side_apply(widget("a", 2), namespace="default", field_manager="two", force_conflicts=True)
    widgets.delete("a", "default")

    events = widgets.watch("default", resource_version=first.metadata.resourceVersion, timeout=1)
    assert [(each["type"], each["object"].spec.size) for each in events] == [("MODIFIED", 2), ("DELETED", 2)]


def test_kr8s(live):
    connection = kr8s.api(kubeconfig=str(live.kubeconfig))
    settings = kr8s.objects.ConfigMap(config_map("a", colour="red"), api=connection)
    settings.create()
    settings.patch({"data": {"colour": "blue"}})
    assert [each.raw["data"]["colour"] for each in connection.get("cm", "a")] == ["blue"]
    settings.delete()
    assert not settings.exists()


def test_kopf_handles_creation_and_deletion(live, tmp_path):
    operator = """
        import kopf

        @kopf.on.create("widgets")
        def measure(spec, **_):
            return spec["size"] * 2

        @kopf.on.delete("widgets")
        def forget(name, **_):
            open(f"{name}.gone", "w").close()
    """
    (tmp_path / "handlers.py").write_text(textwrap.dedent(operator))
    live.call("POST", CRDS, widget_definition())
    live.call("POST", WIDGETS, widget("a", 21))
    kopf = sys.executable, "-m", "kopf", "run", "--standalone", "--namespace=default", "handlers.py"
    with running(
        *kopf, log=tmp_path / "log", cwd=tmp_path, env={"KUBECONFIG": str(live.kubeconfig), "HOME": str(tmp_path)}
    ):
        assert eventually(lambda: live.call("GET", f"{WIDGETS}/a").get("status", {}).get("measure")) == 42
        live.call("DELETE", f"{WIDGETS}/a")
        eventually(lambda: live.request("GET", f"{WIDGETS}/a")[0] == 404, "the finalizer's removal")
    assert (tmp_path / "a.gone").exists()
