import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.live import Live
from tests.support.sim import Sim

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("KUBESIM_TESTS_FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture
def sim():
    """An empty cluster in this process, on virtual time."""
    cluster = Sim()
    yield cluster
    cluster.assert_nothing_stored_was_changed()


@pytest.fixture(scope="session")
def _shared_live(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("live")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _shared_bare(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("bare"), "--no-scheduler", "--no-controllers") as cluster:
        yield cluster


@pytest.fixture
def live(_shared_live):
    """An empty `kubesim up`."""
    _shared_live.reset()
    return _shared_live


@pytest.fixture
def bare(_shared_bare):
    """An empty `kubesim up --no-scheduler --no-controllers`."""
    _shared_bare.reset()
    return _shared_bare
