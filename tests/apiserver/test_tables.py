import pytest

from kubesim.apiserver.tables import columns_of
from kubesim.apiserver.tables.columns import duration
from kubesim.kube.clock import VIRTUAL_START, timestamp

MINUTE, HOUR, DAY = 60, 3600, 86400


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-2, "<invalid>"),
        (-1, "0s"),
        (119, "119s"),
        (120, "2m"),
        (10 * MINUTE - 1, "9m59s"),
        (3 * HOUR - 1, "179m"),
        (8 * HOUR - 1, "7h59m"),
        (48 * HOUR - 1, "47h"),
        (8 * DAY - 1, "7d23h"),
        (730 * DAY - 1, "729d"),
        (731 * DAY, "2y1d"),
        (8 * 365 * DAY + DAY, "8y"),
    ],
)
def test_durations_lose_precision_as_they_grow(seconds, text):
    assert duration(seconds) == text


def test_every_kind_has_a_row_for_its_emptiest_object(sim):
    for strategy in sim.server.registry.catalog:
        if "list" in strategy.discovery[""]["verbs"]:
            obj, _ = strategy.decode({"metadata": {"name": "a", "creationTimestamp": timestamp(VIRTUAL_START)}})
            stored = strategy.to_storage({**obj, "kind": strategy.resource.kind})
            cells = columns_of(strategy).row(stored, VIRTUAL_START)["cells"]
            assert "a" in cells
            assert None not in cells, strategy.resource
