import re
import subprocess

from playwright.sync_api import expect

from tests.support.builders import make_node, make_pod
from tests.support.live import Live
from tests.support.programs import program
from tests.web.user import PODS


def test_nodes_show_their_requests_and_follow_the_cluster(demo):
    demo.visit("map")
    gpu_node = demo.page.get_by_role("region", name="zone-c").get_by_role("article", name="gpu-1")
    expect(gpu_node.locator(".meter")).to_have_text(["CPU2 / 8", "Memory8Gi / 32Gi", "GPU1 / 2"])
    pending = demo.page.get_by_role("region", name="Pending pods")
    expect(pending).to_contain_text(
        "train0/6 nodes are available: 5 node(s) didn't match Pod's node affinity/selector, 1 node(s) had"
    )

    demo.live.call("PATCH", "/api/v1/nodes/gpu-1", {"spec": {"taints": None}})
    expect(gpu_node.locator(".chip")).to_have_text(["infer", "train"])
    expect(pending).to_have_count(0)
    demo.live.call("DELETE", f"{PODS}/infer")
    expect(gpu_node.locator(".chip")).to_have_text(["train"])

    demo.page.get_by_label("Group by").select_option("pool")
    demo.page.reload()
    expect(demo.main.locator(".group h2")).to_have_text(["Without this label", "gpu"])


def test_many_nodes_become_a_heat_map_that_takes_the_keyboard_and_the_mouse(user):
    user.add(*(make_node(f"n-{number}") for number in range(1, 101)), make_pod("big", "3", nodeName="n-2"))
    user.visit("map")
    heat_map = user.page.get_by_role("application")
    pixel = "(canvas, x) => canvas.getContext('2d').getImageData(x, 25, 1, 1).data.join()"
    expect(heat_map).to_have_attribute("width", re.compile(r"\d{4}"))
    first, second, third = (heat_map.evaluate(pixel, x) for x in (17, 51, 85))
    assert first == third != second

    heat_map.press("ArrowRight")
    expect(user.page.locator(".readout")).to_contain_text("n-2Ready · 1 podCPU3 / 4Memory")
    readout, square = (user.page.locator(each).bounding_box() for each in (".readout", ".cursor"))
    assert 0 < square["y"] - readout["y"] - readout["height"] < 20
    heat_map.press("Enter")
    expect(user.panel.get_by_role("heading", level=2)).to_have_text("n-2")
    heat_map.click(position={"x": 85, "y": 17})
    expect(user.panel.get_by_role("heading", level=2)).to_have_text("n-3")


def test_a_decision_takes_over_the_heat_map(user):
    user.add(*(make_node(f"n-{number}") for number in range(1, 141)))
    user.add(
        *(make_pod(f"old-{number}", f"{2 + number % 2 * 2}", nodeName=f"n-{number}") for number in range(1, 141, 7))
    )
    user.add(make_pod("new", "1"))
    answer = user.live.call("GET", "/kubesim/v1/namespaces/default/pods/new/explanation?limit=140")
    totals = {node["name"]: node["total"] for node in answer["nodes"] if node["total"]}
    user.visit("map?open=pods/default/new")
    expect(user.page.get_by_role("list", name="Points").get_by_role("listitem")).to_have_text(
        [f"{min(totals.values())} points", f"{max(totals.values())} points", "ruled out", "not examined"]
    )
    heat_map, verdict = user.page.get_by_role("application"), user.page.locator(".readout .verdict")
    heat_map.focus()
    expect(verdict).to_have_text(f"Chosen{totals[answer['node']]} points")
    listed = {node["name"]: node for node in answer["nodes"]}
    worst, columns = min(totals, key=totals.get), int(heat_map.get_attribute("width")) // 34
    expected = {
        worst: f"Rank {listed[worst]['rank']}{totals[worst]} points",
        next(name for name in listed if name not in totals): "Insufficient cpu",
        next(name for number in range(1, 141) if (name := f"n-{number}") not in listed): "Not examined",
    }
    for name, text in expected.items():
        row, column = divmod(int(name.removeprefix("n-")) - 1, columns)
        heat_map.hover(position={"x": 34 * column + 17, "y": 34 * row + 17})
        expect(verdict).to_have_text(text)
    user.button("Memory").click()
    expect(user.page.get_by_role("list", name="Share requested")).to_be_visible()

    # Of the hundred nodes that were scored, those that scored alike share a bar.
    alike = list(totals.values()).count(max(totals.values())) - 2
    bars = user.page.get_by_role("list", name="Scores of the best nodes").locator(".name")
    expect(bars.nth(1)).to_contain_text(f"and {alike} alike")
    expect(bars).to_have_count(1 + len(set(totals.values())))


def test_the_heat_map_scrolls_to_the_open_pods_node(user):
    user.add(*(make_node(f"n-{number}") for number in range(1, 151)), make_pod("last", nodeName="n-150"))
    user.page.set_viewport_size({"width": 1000, "height": 500})
    user.visit("map?open=pods/default/last")
    expect(user.main.locator(".marked")).to_be_in_viewport()


def test_the_latest_arrivals_lead_to_their_decisions(user):
    user.add(make_node("a"), *(make_pod(f"old-{number}") for number in range(7)))
    user.visit("map")
    arrivals = user.page.get_by_role("region", name="Latest arrivals").get_by_role("link")
    expect(arrivals).to_have_text([f"old-{number} on a" for number in range(6, 0, -1)])
    user.add(make_pod("new"))
    expect(arrivals.first).to_have_text("new on a")
    arrivals.first.click()
    expect(user.panel.get_by_role("heading", name="Placed on a")).to_be_visible()


def test_a_card_cuts_off_neither_its_name_nor_its_taint(user):
    node = make_node(name := "gke-production-default-pool-1a2b3c4d-x9yz")
    node["spec"] = {
        "unschedulable": True,
        "taints": [{"key": "example.com/reserved-for-a-team", "effect": "NoSchedule"}],
    }
    user.add(node, *(make_node(f"other-{number}") for number in range(5)))
    user.visit("map")
    expect(parts := user.card(name).locator("h3, .taint")).to_have_count(2)
    assert parts.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")


def test_an_empty_cluster_offers_a_sample_and_a_kubectl_line_that_works(user):
    user.visit("map")
    pasted = user.main.locator("pre").inner_text().split()[1:]
    assert "kube-system" in subprocess.check_output(
        [program("kubectl"), *pasted], env={"HOME": user.live.folder}, text=True
    )
    user.page.get_by_role("button", name="Start with a sample").click()
    expect(user.page.locator(".cards .chip")).to_have_count(8)
    expect(user.page.get_by_role("region", name="Pending pods")).to_contain_text("6 Insufficient cpu")


def test_the_page_says_when_it_is_cut_off_and_catches_up_by_itself(user, tmp_path):
    with Live(tmp_path, "--nodes=2", "--no-scheduler", "--no-controllers") as user.live:
        user.visit("map")
        expect(user.page.get_by_role("article")).to_have_count(2)
    expect(user.connection).to_have_text("Reconnecting…")
    expect(user.page.get_by_role("article")).to_have_count(2)
    with Live(tmp_path, "--nodes=1", "--no-scheduler", "--no-controllers", f"--port={user.live.url.split(':')[-1]}"):
        expect(user.connection).to_have_text("Live")
        expect(user.page.get_by_role("article")).to_have_count(1)
        user.link("Scheduler").click()
        expect(user.page.get_by_role("alert").first).to_contain_text("--no-scheduler")


def test_export_reset_and_import_bring_the_cluster_back(demo, tmp_path):
    demo.visit("map")
    with demo.page.expect_download() as download:
        demo.do("Export")
    download.value.save_as(tmp_path / "export.json")
    demo.do("Reset")
    expect(demo.main).to_contain_text("This cluster is empty")

    demo.button("Import").click()
    demo.dialog.get_by_label("File").set_input_files({"name": "bad.yaml", "mimeType": "text/plain", "buffer": b"a: ["})
    demo.confirm("Import")
    expect(demo.dialog.get_by_role("alert")).to_contain_text("line")
    demo.dialog.get_by_label("File").set_input_files(tmp_path / "export.json")
    demo.confirm("Import")
    expect(demo.dialog.get_by_role("row", name=re.compile("^Pod 7"))).to_be_visible()
    expect(demo.dialog.get_by_role("columnheader")).to_have_text(["Kind", "Restored", "Applied", "Unchanged"])
    demo.confirm("Close")
    expect(demo.card("gpu-1")).to_contain_text("infer")
