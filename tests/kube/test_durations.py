import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.durations import parse_duration


@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 999), st.sampled_from(["", "+", "-"]))
def test_the_parts_add_up(hours, minutes, millis, sign):
    seconds = hours * 3600 + minutes * 60 + millis / 1000
    assert parse_duration(f"{sign}{hours}h{minutes}m{millis}ms") == pytest.approx(-seconds if sign == "-" else seconds)


@pytest.mark.parametrize("text", ["", "90", "s", "1d", "1 s", "1s ", "--1s", "1e3s", ".s", "9" * 400 + "h"])
def test_what_go_refuses(text):
    with pytest.raises(ValueError, match="invalid duration"):
        parse_duration(text)
