"""Long sequences recorded from kube-scheduler, replayed in this process."""

import pytest

from tools.conformance.scheduling.sequences.recordings import FOLDER, read_recording
from tools.conformance.scheduling.sequences.replay import Replay
from tools.conformance.scheduling.sequences.story import PLANS


def recording(plan):
    return read_recording(FOLDER / f"{plan}-seed-1.json.xz")


@pytest.mark.parametrize("plan", PLANS)
def test_each_attempt_examines_scores_and_places_as_kube_scheduler_did(plan):
    assert list(Replay(recording(plan)).disagreements()) == []


def test_a_replay_under_another_configuration_is_found_out():
    sequence = recording("300-nodes")
    sequence["config"]["percentageOfNodesToScore"] = 49
    assert "nodes examined" in next(Replay(sequence).disagreements())
