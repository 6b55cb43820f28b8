import re

from playwright.sync_api import expect

from tests.support.builders import make_node, make_pod
from tests.support.live import Live
from tests.web.user import PODS


def test_nodes_show_their_requests_and_follow_the_cluster(demo):
    demo.visit("map")
    gpu_node = demo.page.get_by_role("region", name="zone-c").get_by_role("article", name="gpu-1")
    expect(gpu_node.locator(".meter")).to_have_text(["CPU2 / 8", "Memory8Gi / 32Gi", "GPU1 / 2"])
    pending = demo.page.get_by_role("region", name="Pending pods")
    expect(pending).to_contain_text("train0/6 nodes are available: 1 node(s) had untolerated taint(s)")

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
    expect(user.page.locator(".readout")).to_have_text("n-2 · CPU 3 of 4 · 1 pod · Ready")
    heat_map.press("Enter")
    expect(user.panel.get_by_role("heading", level=2)).to_have_text("n-2")
    heat_map.click(position={"x": 85, "y": 17})
    expect(user.panel.get_by_role("heading", level=2)).to_have_text("n-3")


def test_an_empty_cluster_offers_a_sample(user):
    user.visit("map")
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
    demo.confirm("Close")
    expect(demo.card("gpu-1")).to_contain_text("infer")
