from playwright.sync_api import expect

from tests.support.builders import make_node, make_pod

CONFIGURATION = "/api/v1/schedulerconfiguration"


def test_the_bars_tables_and_map_show_the_schedulers_numbers(demo):
    answer = demo.live.call("GET", "/kubesim/v1/namespaces/default/pods/cache/explanation")
    ranked = [node for node in answer["nodes"] if node["rank"]]
    best = ranked[0]
    demo.visit("map")
    demo.link("cache").click()
    bars = demo.page.get_by_role("list", name="Scores of the best nodes")
    expect(bars.locator(".total")).to_have_text([str(node["total"]) for node in ranked])
    slices = bars.get_by_role("img").first.locator("> span")
    drawn = dict(slices.evaluate_all("all => all.map(each => [each.title, each.getBoundingClientRect().width])"))
    scale = sum(drawn.values()) / best["total"]
    points = {plugin: score["weighted"] for plugin, score in best["scores"].items()}
    assert {title: round(width / scale) for title, width in drawn.items()} == {
        f"{plugin}: {count}": count for plugin, count in points.items() if count
    }
    expect(demo.card(best["name"])).to_contain_text(f"Chosen{best['total']} points")
    expect(demo.card("gpu-1")).to_contain_text("untolerated taint")

    first_row = demo.panel.locator("tbody tr").first.get_by_role("cell")
    expect(first_row).to_have_text([str(each) for each in (best["total"], *points.values())])
    demo.button("Score").click()
    expect(first_row.first).to_have_text("0 → 100")
    demo.button("Filter").click()
    cells = demo.panel.get_by_role("row", name="gpu-1").get_by_role("cell")
    expect(cells).to_have_text(["node(s) had untolerated taint(s)", "passed", "passed", "passed"])

    demo.page.get_by_label("Node to ask about").fill("gpu-1")
    demo.button("Ask").click()
    expect(demo.panel).to_contain_text("untolerated taint dedicated=gpu:NoSchedule")


def test_the_decision_stays_as_it_was_left_and_its_last_column_is_reachable(demo):
    demo.page.set_viewport_size({"width": 360, "height": 640})
    demo.visit("map?open=pods/default/cache")
    demo.button("Filter").click()
    last = demo.panel.get_by_role("columnheader").last
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport(ratio=0.95)
    place = last.bounding_box()
    demo.tab("Edit")
    expect(demo.editor).to_contain_text("name: cache")
    demo.tab("Decision")
    expect(demo.button("Filter")).to_have_attribute("aria-pressed", "true")
    assert last.bounding_box() == place


def test_a_pending_pod_has_reasons_and_a_change_that_places_it(demo):
    demo.visit("map?open=pods/default/train")
    expect(demo.panel.locator(".tally")).to_have_text(["1 node", "5 nodes", "5 nodes"])
    expect(demo.card("general-1").locator(".verdict li")).to_have_text(
        ["needs pool=gpu", "Insufficient nvidia.com/gpu"]
    )
    demo.page.get_by_role("button", name="Try it: Tolerate the taint dedicated=gpu").click()
    expect(demo.dialog.locator("ins, del")).to_have_text(
        ["+ - key: dedicated", "+ operator: Equal", "+ value: gpu", "+ effect: NoSchedule"]
    )
    demo.confirm("Apply")
    expect(demo.panel.get_by_role("heading", name="Placed on gpu-1")).to_be_visible()
    expect(demo.panel.locator(".timeline .badge")).to_have_text(["scheduled", "unschedulable"])


def test_a_suggestion_that_is_out_of_date_undoes_nothing(demo):
    demo.visit("map?open=pods/default/train")
    demo.page.get_by_role("button", name="Try it: Remove the taint").click()
    taints = [
        {"key": "dedicated", "value": "gpu", "effect": "NoSchedule"},
        {"key": "new", "effect": "PreferNoSchedule"},
    ]
    demo.live.call("PATCH", "/api/v1/nodes/gpu-1", {"spec": {"taints": taints}})
    demo.confirm("Apply")
    expect(demo.dialog.get_by_role("alert")).to_contain_text("nothing was done")
    assert demo.live.call("GET", "/api/v1/nodes/gpu-1")["spec"]["taints"] == taints


def test_a_change_that_needs_a_new_pod_replaces_it(user):
    user.add(make_node("a"), make_pod("big", "9"))
    user.visit("map?open=pods/default/big")
    user.page.get_by_role("button", name="Try it: Lower").click()
    expect(user.dialog.locator("del")).to_contain_text(['cpu: "9"'])
    expect(user.dialog.locator("ins")).to_contain_text(['cpu: "4"'])
    user.confirm("Apply")
    expect(user.card("a").locator(".meter").first).to_have_text("CPU4 / 4")
    expect(user.panel.get_by_role("heading", name="Placed on a")).to_be_visible()


def test_a_refused_configuration_stays_in_the_editor_and_a_good_one_runs(demo):
    demo.visit("scheduler")
    expect(demo.main.locator(".tag")).to_have_text("kubescheduler.config.k8s.io/v1")
    expect(demo.page.get_by_role("list", name="Time per plugin")).to_contain_text("NodeResourcesFit")
    demo.write("profiles:\n  - plugins:\n      filter:\n        enabled:\n          - name: NodeResourceFit\n")
    demo.button("Apply").click()
    expect(demo.remarks).to_contain_text('did you mean "NodeResourcesFit"?')
    assert "".join(demo.page.locator(".cm-wrong").all_inner_texts()) == "name: NodeResourceFit"

    demo.write("percentageOfNodesToScore: 70\n")
    demo.live.call("POST", CONFIGURATION, {"percentageOfNodesToScore": 30})
    demo.button("Apply").click()
    expect(demo.page.get_by_role("alert")).to_contain_text("changed while you were editing")
    assert demo.live.call("GET", CONFIGURATION)["percentageOfNodesToScore"] == 30
    demo.button("Apply").click()
    expect(demo.page.get_by_role("log")).to_contain_text("runs the new configuration")
    assert demo.live.call("GET", CONFIGURATION)["percentageOfNodesToScore"] == 70


def test_every_example_configuration_runs_and_filling_up_does_so(user):
    user.add(make_node("busy"), make_node("idle"), make_pod("first", "2", nodeName="busy"))
    user.visit("scheduler")
    examples = user.page.get_by_label("Start from")
    expect(examples).to_be_visible()
    placed = {}
    for number, name in enumerate(examples.locator("option").all_inner_texts()[1:]):
        examples.select_option(name)
        with user.page.expect_response(lambda response: response.request.method == "POST") as applied:
            user.button("Apply").click()
        assert applied.value.status == 202
        expect(examples).to_have_value("")
        user.add(make_pod(f"p{number}", "100m"))
        placed[name] = user.pod(f"p{number}")["spec"]["nodeName"]
    assert placed == {
        "The defaults": "idle",
        "Fill nodes up": "busy",
        "Score every node": "idle",
        "Two profiles": "idle",
    }


def test_an_example_replaces_typed_text_only_once_the_user_agrees(user):
    user.visit("scheduler")
    user.write("# mine\n")
    examples = user.page.get_by_label("Start from")
    examples.select_option("Fill nodes up")
    user.confirm("Cancel")
    expect(user.editor).to_have_text("# mine")
    expect(examples).to_have_value("")
    examples.select_option("Fill nodes up")
    user.confirm("Replace")
    expect(user.editor).to_contain_text("MostAllocated")
