"""A status is barely validated, so a client can leave almost anything in one for a controller to read."""

from contextlib import suppress
from random import Random

import pytest

from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import CRON_JOBS
from tests.apiserver.test_kinds import arbitrary
from tests.faults.fuzzing import EFFORT, some_of_everything


@pytest.mark.parametrize("seed", range(5 * EFFORT))
def test_no_status_that_the_api_accepts_breaks_a_component(sim, caplog, seed):
    random, accepted = Random(seed), 0
    sim.create(*some_of_everything())
    sim.settle()
    for strategy in list(sim.server.registry.catalog):
        for obj in sim.list(strategy.resource) if "status" in strategy.discovery else ():
            for _ in range(3):
                status = arbitrary(strategy.shape.fields["status"].shape, random, 0.25)
                with suppress(ApiError):
                    sim.perform(writes.patch(strategy.resource, obj, {"status": status}, "status"))
                    accepted += 1
    sim.settle()
    assert accepted
    assert "Traceback" not in caplog.text


def test_a_cron_job_forgets_an_active_job_without_a_name(sim):
    sim.create(*some_of_everything())
    sim.patch(CRON_JOBS, "nightly", {"status": {"active": [{"kind": "Job"}]}}, "status")
    sim.settle()
    assert "active" not in sim.get(CRON_JOBS, "nightly")["status"]
