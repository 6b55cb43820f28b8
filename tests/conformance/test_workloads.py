import pytest

from tools.conformance.workloads.check import differences
from tools.conformance.workloads.scripts import SCRIPTS


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_ends_as_kube_controller_manager_does_and_keeps_its_bounds(script):
    difference = differences(script)
    assert not difference, difference
