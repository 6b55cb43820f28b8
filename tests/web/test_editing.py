import json
import textwrap

from playwright.sync_api import expect

from tests.support.builders import make_node, make_pod
from tests.support.live import eventually
from tests.web.user import PODS
from tools.conformance.workloads.manifests import deployment

BAD_POD = """\
apiVersion: v1
kind: Pod
metadata: {name: mine}
spec:
  containers:
    - name: app
      image: app
      resources:
        requests:
          cpu: -1
"""


def test_every_template_is_accepted(user):
    user.visit("map?create=Pod")
    expect(user.editor).to_be_visible()
    for template in user.page.get_by_label("Template").locator("option").all_inner_texts():
        kind = template.split()[0]
        user.link("Create").click()
        user.page.get_by_label("Template").select_option(template)
        expect(user.editor).to_contain_text(f"kind: {kind}metadata")
        user.button("Create").click()
        expect(user.page.get_by_role("log")).to_contain_text(f"Created {kind} ")
        expect(user.button("Delete")).to_be_visible()
    assert user.live.call("GET", "/api/v1/nodes/node-1")["status"]["capacity"]["cpu"] == "8"


def test_errors_are_shown_at_their_field_and_the_text_is_kept(user):
    user.visit("map?create=Pod")
    labelled = BAD_POD.replace("-1", "1").replace("name: mine", "name: mine, labels: {a: fine, b: not valid}")
    cases = [
        (BAD_POD, "cpu: -1", "must be greater than or equal to 0"),
        (BAD_POD.replace("image:", "imag:"), "imag: app", 'unknown field "spec.containers[0].imag"'),
        (textwrap.indent(BAD_POD, "  "), "cpu: -1", "must be greater than or equal to 0"),
        (labelled, "b: not valid", "a valid label must be"),
        (BAD_POD.replace("kind: Pod", "kind: Pot"), "kind: Pot", "Not a kind of v1"),
        (f"{BAD_POD}kind: Pod\n", "k", "keys must be unique"),
    ]
    for text, field, message in cases:
        user.write(text)
        user.editor.press("Control+Enter")
        expect(user.remarks).to_contain_text(message)
        assert "".join(user.page.locator(".cm-wrong").all_inner_texts()).startswith(field)
    user.link("Close the panel").click()
    user.link("Create").click()
    expect(user.editor).to_contain_text("cpu: -1")


def test_of_several_objects_only_those_not_created_stay(user):
    user.visit("map?create=Pod")
    user.write(f"{json.dumps(make_node('first'))}\n---\n{BAD_POD}")
    user.button("Create").click()
    expect(user.remarks).to_contain_text("must be greater than or equal to 0")
    expect(user.panel).to_contain_text("Created Node first")
    user.rewrite("cpu: -1", "cpu: 1")
    user.button("Create").click()
    expect(user.card("first")).to_contain_text("mine")


def test_a_concurrent_change_is_never_overwritten(demo):
    demo.visit("pods?open=pods/default/db&tab=edit")
    demo.rewrite("app: db", "app: mine")
    demo.live.call("PATCH", f"{PODS}/db", {"metadata": {"labels": {"app": "theirs", "team": "b"}}})
    demo.button("Save").click()
    expect(demo.panel.get_by_role("alert")).to_contain_text("Not saved")
    expect(demo.remarks).to_have_count(0)
    demo.panel.get_by_text("What changed").click()
    expect(demo.panel.locator("del, ins")).to_contain_text(["app: db", "app: theirs", "team: b"])
    assert demo.pod("db")["metadata"]["labels"] == {"app": "theirs", "team": "b"}

    annotations = demo.pod("db")["metadata"]["annotations"]
    demo.button("Merge that into my text").click()
    expect(demo.panel).to_contain_text("Both of you changed metadata.labels.app")
    demo.button("Save").click()
    expect(demo.page.get_by_role("log")).to_contain_text("Saved db")
    assert demo.pod("db")["metadata"]["labels"] == {"app": "mine", "team": "b"}
    assert demo.pod("db")["metadata"]["annotations"] == annotations


def test_a_status_that_moves_on_neither_blocks_a_save_nor_is_undone(demo):
    demo.visit("pods?open=pods/default/db&tab=edit")
    demo.rewrite("app: db", "app: mine")
    demo.live.call("PATCH", f"{PODS}/db/status", {"status": {"message": "newer"}})
    expect(demo.panel).to_contain_text("Its status was changed")
    demo.button("Save").click()
    expect(demo.page.get_by_role("log")).to_contain_text("Saved db")
    assert (demo.pod("db")["metadata"]["labels"], demo.pod("db")["status"]["message"]) == ({"app": "mine"}, "newer")


def test_a_nodes_status_can_be_edited_and_text_that_looks_like_a_date_stays_text(user):
    user.add(make_node("a", labels={"built": "never", "old": "yes"}))
    user.visit("map?open=nodes/a&tab=edit")
    user.rewrite("built: never", "built: 2024-01-02")
    user.rewrite('pods: "110"', 'pods: "7"')
    user.button("Save").click()
    expect(user.page.get_by_role("log")).to_contain_text("Saved a")
    node = user.live.call("GET", "/api/v1/nodes/a")
    assert node["status"]["capacity"]["pods"] == "7"
    assert node["metadata"]["labels"].items() >= {"built": "2024-01-02", "old": "yes"}.items()


def test_delete_asks_first_and_says_what_cannot_be_deleted(demo):
    demo.visit("pods?open=pods/default/db")
    demo.button("Delete").click()
    expect(demo.dialog).to_contain_text("Delete Pod default/db?No workload owns it")
    demo.confirm("Cancel")
    assert demo.live.request("GET", f"{PODS}/db")[0] == 200
    demo.do("Delete")
    expect(demo.link("db")).to_have_count(0)

    demo.link("Priority classes").click()
    demo.link("system-node-critical").click()
    expect(demo.button("Delete")).to_be_disabled()
    expect(demo.button("Delete")).to_have_accessible_description("A system priority class cannot be deleted.")


def test_scale_cordon_drain_and_fail(user):
    user.add(make_node("a"), deployment("web", 1, {"cpu": "100m"}))
    user.visit("map?open=deployments.apps/default/web")
    user.button("Scale").click()
    user.dialog.get_by_label("Replicas").fill("3")
    user.confirm("Scale")
    expect(user.card("a").locator(".chip")).to_have_count(3)
    user.tab("Events")
    expect(user.panel).to_contain_text("from 1 to 3")

    user.add(make_node("b"))
    user.link("a").click()
    user.button("Cordon").click()
    expect(user.card("a")).to_contain_text("Cordoned")
    user.do("Drain")
    expect(user.card("b").locator(".chip")).to_have_count(3)
    user.button("Uncordon").click()
    user.do("Fail")
    expect(user.card("a").locator(".badge")).to_have_text("NotReady")
    eventually(lambda: "not-ready" in str(user.live.call("GET", "/api/v1/nodes/a")["spec"]))
    user.button("Restore").click()
    expect(user.card("a").locator(".badge")).to_have_count(0)


def test_a_drain_names_the_pod_that_a_budget_keeps(user):
    spec = {"minAvailable": 1, "selector": {}}
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "all"}, "spec": spec}
    user.add(make_node("a"), make_pod("kept"), budget)
    user.visit("map?open=nodes/a")
    user.do("Drain")
    expect(user.dialog.get_by_role("alert")).to_contain_text("default/kept: Cannot evict pod")
