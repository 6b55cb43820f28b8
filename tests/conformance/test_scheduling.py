"""The probes recorded from kube-scheduler, against a real `kubesim up`."""

import pytest

from tests.support.live import PATIENCE_SECONDS
from tools.conformance.scheduling.check import DEFAULT_CASES, Checker, Run
from tools.conformance.scheduling.cluster import read_cases

CASES = read_cases(DEFAULT_CASES)


@pytest.mark.parametrize("family", sorted({case["family"] for case in CASES}))
def test_every_probe_comes_out_as_on_kube_scheduler(live, family):
    cases = [case for case in CASES if case["family"] == family]
    command = "python -m tools.conformance.scheduling.check --server URL"
    run = Run(Checker(live.url, PATIENCE_SECONDS, outcome_only=False), command, verbose=False)
    run.run_families({family: cases})
    assert run.passed[family] == sum(len(case["probes"]) for case in cases)
