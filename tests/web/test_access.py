"""The page for people who use a keyboard or a screen reader, and with text that means harm."""

import pytest
from playwright.sync_api import expect

from tests.support.builders import make_pod
from tests.support.live import ROOT, Live
from tests.web.user import PODS

AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
SERIOUS_VIOLATIONS = """async () => (await axe.run({preload: false, resultTypes: ["violations"]})).violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html} ${node.failureSummary}`))"""
# Each view, and something that shows once it has loaded.
VIEWS = {
    "map": ".card",
    "map?as=heat": "canvas",
    "map?open=pods/default/cache": ".scores",
    "map?as=heat&open=pods/default/cache": ".scores",
    "map?open=pods/default/train": ".suggestions",
    "pods?open=pods/default/db&tab=edit": ".cm-line",
    "pods?open=pods/default/train&tab=events": ".timeline li",
    "nodes?open=nodes/gpu-1": ".meters",
    "namespaces": "td .badge",
    "kinds?create=Pod": ".cm-line",
    "scheduler": ".page:has(.cm-line) .chart li",
}


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 1440), ("light", 390), ("dark", 390)])
def test_axe_finds_nothing_serious_and_nothing_is_wider_than_the_window(demo, scheme, width):
    if not AXE.exists():
        pytest.skip("needs axe-core; `npm ci` in web/ installs it")
    page, found = demo.page, {}
    demo.visit("map")
    page.evaluate(f"{AXE.read_text()}; null")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for view, landmark in VIEWS.items():
        demo.visit(view)
        page.locator(landmark).first.wait_for()
        found[view] = page.evaluate(SERIOUS_VIOLATIONS)
        assert page.locator("html, main").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)"), view
    demo.live.reset()
    demo.visit("map")
    page.locator(".welcome").wait_for()
    found["empty"] = page.evaluate(SERIOUS_VIOLATIONS)
    demo.button("Import").click()
    found["dialog"] = page.evaluate(SERIOUS_VIOLATIONS)
    assert {view: violations for view, violations in found.items() if violations} == {}


def test_the_keyboard_alone_finds_opens_and_closes_a_pod(demo):
    demo.visit("map")
    keyboard = demo.page.keyboard
    keyboard.press("p")
    expect(demo.names).to_have_count(7)
    keyboard.press("/")
    keyboard.type("web")
    expect(demo.names).to_have_count(3)
    for _ in range(20):
        keyboard.press("Tab")
        if demo.page.locator(":focus").text_content() == "web-1":
            break
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(demo.panel.locator(".outcome")).to_be_visible()
    expect(demo.panel.get_by_role("heading", name="web-2")).to_be_focused()
    for key in ("Tab", "Tab", "ArrowRight"):
        keyboard.press(key)
    expect(demo.page.get_by_role("tab", selected=True)).to_have_text("Overview")
    keyboard.press("Escape")
    expect(demo.link("web-2")).to_be_focused()


def test_the_typeface_comes_with_the_page(user):
    user.visit("map")
    assert user.page.evaluate("async () => (await document.fonts.load('1em Inter')).map(each => each.status)") == [
        "loaded"
    ]


def test_the_chosen_theme_outlives_a_reload(user):
    user.visit("map")
    user.button("Dark theme").click()
    user.page.reload()
    expect(user.page.locator("html")).to_have_css("color-scheme", "dark")


def test_an_objects_text_is_never_markup(user):
    markup = "<img id=planted src=x>"
    user.add(make_pod("odd", schedulerName="nobody"))
    status = {"conditions": [{"type": "PodScheduled", "status": "False", "message": markup}]}
    user.live.call("PATCH", f"{PODS}/odd/status", {"status": status})
    user.visit("map?open=pods/default/odd&tab=overview")
    expect(user.main).to_contain_text(markup)
    expect(user.panel).to_contain_text(markup)
    expect(user.page.locator("#planted")).to_have_count(0)


def test_the_printed_link_logs_in_and_a_lost_login_says_what_to_do(user, tmp_path):
    (tmp_path / "token").write_text("a-token-for-this-test")
    with Live(tmp_path, "--token-file=token", "--no-scheduler", "--no-controllers") as user.live:
        user.page.goto(next(line for line in user.live.process.stdout if "?token=" in line).split()[-1])
        expect(user.connection).to_have_text("Live")
        user.page.context.clear_cookies()
        user.link("Namespaces").click()
        expect(user.page.get_by_role("alert").first).to_contain_text("Open the link that kubesim up printed")
