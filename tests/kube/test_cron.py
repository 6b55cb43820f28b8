from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.cron import parse_schedule


def moment(text):
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("schedule", "zone", "after", "expected"),
    [
        pytest.param("0 3 * * *", None, "2024-01-01T03:00", "2024-01-02T03:00", id="strictly later"),
        pytest.param("5/20 * * * *", None, "2024-01-01T00:26", "2024-01-01T00:45", id="a step runs to the end"),
        pytest.param("0 0 13 * fri", None, "2024-01-01T00:00", "2024-01-05T00:00", id="either day field is enough"),
        pytest.param("0 0 */2 * fri", None, "2024-01-01T00:00", "2024-01-03T00:00", id="a stepped star restricts"),
        pytest.param("0 0 29 feb ?", None, "2024-03-01T00:00", "2028-02-29T00:00", id="a leap day"),
        pytest.param("0 0 30 2 *", None, "2024-01-01T00:00", None, id="never"),
        pytest.param("@daily", "Asia/Kathmandu", "2024-01-01T00:00", "2024-01-01T18:15", id="a zone"),
        pytest.param("TZ=Asia/Tokyo @daily", None, "2024-01-01T00:00", "2024-01-01T15:00", id="a zone prefix"),
        pytest.param("30 2 * * *", "Europe/Paris", "2024-03-30T12:00", "2024-04-01T00:30", id="a skipped hour"),
        pytest.param("30 2 * * *", "Europe/Paris", "2024-10-27T00:30", "2024-10-27T01:30", id="a repeated hour"),
        pytest.param("@every 1h30m", None, "2024-01-01T00:00:07", "2024-01-01T01:30:07", id="an interval"),
    ],
)
def test_next_run(schedule, zone, after, expected):
    assert parse_schedule(schedule, zone).next_after(moment(after)) == moment(expected)


@given(st.lists(st.text("012*/-,?@ TZ=", max_size=3) | st.sampled_from(["*", "1", "*/2"]), min_size=5, max_size=5))
def test_any_text_is_refused_or_runs_later(fields):
    try:
        schedule = parse_schedule(" ".join(fields))
    except ValueError as error:
        assert str(error)
    else:
        assert (schedule.next_after(1e9) or 2e9) > 1e9
