from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.quantity import NANO, canonical, parse_quantity

MULTIPLIERS = {
    "n": Fraction(1, 10**9),
    "m": Fraction(1, 1000),
    "": 1,
    "k": 1000,
    "G": 10**9,
    "Ki": 1024,
    "Gi": 2**30,
    "e3": 1000,
}
numbers = st.from_regex(r"-?[0-9]{1,6}(\.[0-9]{1,4})?", fullmatch=True)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("1000000", "1M"),
        ("1.5Gi", "1536Mi"),
        ("12e6", "12e6"),
        ("0.5", "500m"),
        ("2000m", "2"),
        ("1024Mi", "1Gi"),
        ("0.5Ki", "512"),
        ("0Gi", "0"),
        ("0.0001", "1m"),
        ("100Ei", "9223372036854775807"),
    ],
)
def test_the_stored_form_in_a_resource_list(text, stored):
    assert canonical(text, True) == stored


@pytest.mark.parametrize("text", ["", "1GB", "1 Gi", "one", "1e", "1e999999999", "9" * 10_000, "1.2.3", "\u0661"])
def test_what_is_not_a_quantity_is_refused(text):
    with pytest.raises(ValueError, match="quantit"):
        parse_quantity(text)


@given(numbers, st.sampled_from(list(MULTIPLIERS)))
def test_the_value_is_exact_but_for_rounding_away_from_zero(number, suffix):
    exact = Fraction(number) * MULTIPLIERS[suffix] * NANO
    assert 0 <= abs(parse_quantity(number + suffix).nanos) - abs(exact) < 1


@given(numbers, st.sampled_from(list(MULTIPLIERS)))
def test_the_canonical_form_keeps_the_value(number, suffix):
    assert parse_quantity(canonical(number + suffix)).nanos == parse_quantity(number + suffix).nanos


@given(st.text("0123456789.+-eEinumkKMGTP ", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        quantity = parse_quantity(text)
    except ValueError as error:
        assert "quantit" in str(error)
    else:
        assert parse_quantity(str(quantity)).nanos == quantity.nanos or len(str(quantity)) > 200
