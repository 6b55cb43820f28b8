import pytest

from kubesim.simulation.demo import demo_objects
from kubesim.simulation.routes.page import BUNDLE
from tests.support.live import PATIENCE_SECONDS

pytest.importorskip("playwright", reason="needs playwright, from the dev extra")

from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, chromium
from tests.web.user import User


# Playwright keeps an event loop running in this thread, so it must end before other folders' tests start theirs.
@pytest.fixture(scope="package")
def window():
    """One for all tests: opening a window costs more than most of them do."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    if not BUNDLE.exists():
        pytest.skip("needs the page's bundle; `pip install -e .` builds it")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with chromium() as browser:
        page = browser.new_page(ignore_https_errors=True)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield page


@pytest.fixture
def user(window, live):
    """At an empty cluster. A script error, a breach of the policy or a request to another host fails the test."""
    window.set_viewport_size({"width": 1440, "height": 900})
    window.emulate_media(color_scheme="light", reduced_motion="reduce")
    with User(window, live) as person:
        yield person
    assert person.faults == []


@pytest.fixture
def demo(user):
    """At the cluster of `up --demo`."""
    user.add(*demo_objects())
    return user
