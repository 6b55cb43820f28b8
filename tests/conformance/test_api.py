"""Every recorded API case, against `kubesim up --no-scheduler --no-controllers`."""

import pytest

from tests.support.live import PATIENCE_SECONDS
from tests.support.programs import program
from tools.conformance.api import runner, server
from tools.conformance.api.check import case_problems
from tools.conformance.api.suite import CASES, load_cases, load_expected


@pytest.mark.parametrize("case", load_cases(CASES), ids=lambda case: case.id)
def test_answers_as_kube_apiserver_did(bare, case, monkeypatch):
    if any("kubectl" in step for step in case.steps):
        program("kubectl")
    for module, limit in ((server, "HTTP_TIMEOUT"), (server, "KUBECTL_TIMEOUT"), (runner, "UNTIL_SECONDS")):
        monkeypatch.setattr(module, limit, PATIENCE_SECONDS)
    expected = load_expected(CASES, case.family).get(case.name, [])
    assert case_problems(server.Server(bare.url), case, expected) == []
