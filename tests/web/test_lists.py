from urllib.parse import quote

import yaml
from playwright.sync_api import expect

from tests.support.builders import make_pod, make_priority_class
from tests.support.live import ROOT
from tests.web.user import PODS


def test_pods_are_searched_sorted_and_narrowed_and_the_url_keeps_that(demo):
    demo.add(make_pod("web-10", "2", namespace="shop"))
    demo.visit("pods")
    demo.page.get_by_label("Search").fill("WEB")
    expect(demo.names).to_have_text(["web-1", "web-2", "web-3", "web-10"])
    demo.button("CPU").click()
    demo.button("CPU").click()
    demo.page.reload()
    expect(demo.names).to_have_text(["web-10", "web-1", "web-2", "web-3"])
    demo.page.get_by_label("Namespace").select_option("shop")
    expect(demo.names).to_have_text(["web-10"])


def test_label_selectors_choose_what_the_server_would(user):
    labels = [{}, {"a": "1"}, {"a": "7", "x.io/b": "y"}, {"a": ""}, {"x.io/b": "z"}]
    user.add(*(make_pod(f"p{number}", labels=each) for number, each in enumerate(labels)))
    user.visit("pods")
    for selector in ("a", "!a", "a=1", "a != 1", "a=", "a in (1, 7),x.io/b==y", "a notin (1,7)", "a>1", "constructor"):
        user.page.get_by_label("Label selector").fill(selector)
        chosen = user.live.call("GET", f"{PODS}?labelSelector={quote(selector)}")["items"]
        expect(user.names).to_have_text([pod["metadata"]["name"] for pod in chosen])
    user.page.get_by_label("Label selector").fill("a in 1")
    expect(user.page.get_by_role("alert")).to_contain_text("“a in 1” is not a requirement")


def test_a_long_list_holds_few_rows_and_reaches_its_last(user):
    user.add(*(make_priority_class(f"class-{number}", number) for number in range(1100)))
    user.visit("priorityclasses.scheduling.k8s.io?q=class-&sort=Value")
    expect(user.page.get_by_role("status", name="Rows")).to_have_text("1,100 of 1,102")
    user.link("class-0").focus()
    for _ in range(40):
        user.page.keyboard.press("ArrowDown", delay=20)
    expect(user.link("class-0")).to_have_count(0)
    user.page.locator(".virtual").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(user.link("class-1099")).to_be_in_viewport()
    assert user.names.count() < 60


def test_a_custom_kind_is_found_and_followed(user):
    user.add(yaml.safe_load((ROOT / "examples/coscheduling/crd.yaml").read_text()))
    user.visit("kinds")
    user.link("PodGroup").click()
    expect(user.main).to_contain_text("There are none yet")
    groups = "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/default/podgroups"
    group = {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup", "metadata": {"name": "gang"}}
    user.live.call("POST", groups, {**group, "spec": {"minMember": 2}})
    expect(user.names).to_have_text(["gang"])
    user.live.call("DELETE", f"{groups}/gang")
    expect(user.names).to_have_count(0)


def test_every_list_in_the_menu_opens(user):
    user.visit("map")
    for link in user.page.get_by_role("navigation").get_by_role("link").all()[1:]:
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        expect(user.main.get_by_role("searchbox").first.or_(user.editor)).to_be_visible()
        expect(user.main).not_to_contain_text("Loading")


def test_a_narrow_menu_keeps_the_current_view_in_sight(user):
    user.page.set_viewport_size({"width": 390, "height": 800})
    for view, title in (("namespaces", "Namespaces"), ("secrets", "All kinds"), ("map", "Map")):
        user.visit(view)
        expect(user.link(title)).to_have_attribute("aria-current", "page")
        expect(user.link(title)).to_be_in_viewport(ratio=0.95)


def test_events_come_newest_first_without_columns_that_say_nothing(user):
    for name, year in (("a", 2020), ("b", 2022), ("c", 2021)):
        identity = {"name": name, "namespace": "default", "uid": name, "resourceVersion": "1"}
        metadata = {**identity, "creationTimestamp": f"{year + 100}-01-01T00:00:00Z"}
        about = {"kind": "Pod", "name": "p", "namespace": "default"}
        user.add({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about, "reason": "Seen"})
    user.visit("events")
    expect(user.names).to_have_text(["b", "c", "a"])
    expect(user.main.get_by_role("columnheader")).to_have_text(["Name", "Namespace", "Age", "Reason", "Object"])


def test_a_list_stays_sorted_as_rows_come_change_and_go(user):
    user.add(*(make_pod(f"p{cpu}", f"{cpu}") for cpu in (2, 4, 6, 8)))
    user.visit("pods?sort=-CPU")
    expect(user.names).to_have_text(["p8", "p6", "p4", "p2"])
    user.live.call("DELETE", f"{PODS}/p6")
    user.live.call("PATCH", f"{PODS}/p4", {"metadata": {"labels": {"a": "b"}}})
    user.add(*(make_pod(f"p{cpu}", f"{cpu}") for cpu in (5, 1, 9)), make_pod("a4", "4"))
    expect(user.names).to_have_text(["p9", "p8", "p5", "a4", "p4", "p2", "p1"])
    user.page.get_by_label("Search").fill("a4")
    expect(user.page).to_have_url(f"{user.live.url}/#/pods?sort=-CPU&q=a4")


def test_a_search_is_plain_text_and_loses_no_key(user):
    user.add(make_pod("a.b"), make_pod("axb"))
    user.visit("pods")
    search = user.page.get_by_label("Search")
    search.press_sequentially("A.b")
    expect(user.names).to_have_text(["a.b"])
    search.press_sequentially(r" ([\*")
    expect(user.page.get_by_text("Nothing matches.")).to_be_visible()
    expect(search).to_have_value(r"A.b ([\*")
