import logging

import pytest


@pytest.fixture(autouse=True)
def _no_controller_raises(request, caplog):
    """The manager only logs a controller's exception, which a test would otherwise miss."""
    yield
    errors = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
    assert not errors or "expects_faults" in request.fixturenames, errors[0].exc_text


@pytest.fixture
def expects_faults():
    """For a test whose controllers raise on purpose."""
