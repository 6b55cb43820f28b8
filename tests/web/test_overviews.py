from playwright.sync_api import expect

from tests.support.builders import make_node, make_pod, make_priority_class
from tools.conformance.workloads.manifests import deployment

ZONE = "topology.kubernetes.io/zone"


def test_a_pod_shows_what_it_asks_of_the_scheduler(user):
    tolerations = [{"key": "spot", "value": "yes", "effect": "NoSchedule"}]
    spread = [{"topologyKey": ZONE, "maxSkew": 2, "whenUnsatisfiable": "ScheduleAnyway"}]
    asks = {"nodeSelector": {"disk": "ssd"}, "tolerations": tolerations, "topologySpreadConstraints": spread}
    user.add(make_priority_class("high", 1000), make_pod("p", priorityClassName="high", **asks))
    user.visit("pods?open=pods/default/p&tab=overview")
    expect(user.panel.locator(".facts > div")).to_contain_text(
        ["Priorityhigh (1,000)", "Node selectordisk=ssd", "Toleratesspot=yes:NoSchedule", "maxSkew: 2"]
    )
    user.link("high (1,000)").click()
    expect(user.panel.get_by_role("heading", level=2)).to_have_text("high")


def test_a_workload_shows_its_own_pods_by_zone(user):
    web = deployment("web", 3, {"cpu": "3"})
    web["spec"]["selector"]["matchExpressions"] = [{"key": "canary", "operator": "DoesNotExist"}]
    other = make_pod("other", labels={"app": "web", "canary": "yes"})
    user.add(*(make_node(name, labels={ZONE: f"zone-{name}"}) for name in "ab"), web, other)
    user.visit("deployments.apps?open=deployments.apps/default/web")
    expect(user.main.locator("td .badge.wait")).to_have_text("2/3")
    expect(user.panel.locator(".facts").first.locator("dt")).to_have_text(
        ["Without a node (1)", "zone-a (1)", "zone-b (1)"]
    )
    user.link("List them").click()
    expect(user.names).to_have_count(3)


def test_an_object_that_cannot_be_shown_can_still_be_edited(user):
    metadata, spec = {"name": "odd", "uid": "1"}, {"selector": {"matchLabels": {"app": "not valid"}}}
    user.add({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec})
    user.visit("map?open=poddisruptionbudgets.policy/default/odd")
    expect(user.panel.get_by_role("alert")).to_contain_text("This cannot be shown")
    user.tab("Edit")
    expect(user.editor).to_contain_text("name: odd")
    assert "not valid" in user.faults.pop()
