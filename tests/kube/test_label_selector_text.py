import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.selectors import Requirement, Selector, parse_selector

words = st.sampled_from(["a", "b", "in", "notin", "x-1", "10"])
keys = words | st.just("example.com/k")
requirements = st.one_of(
    st.builds(Requirement, keys, st.sampled_from(["In", "NotIn"]), st.sets(words, min_size=1).map(sorted).map(tuple)),
    st.builds(Requirement, keys, st.sampled_from(["Exists", "DoesNotExist"]), st.just(())),
    st.builds(Requirement, keys, st.sampled_from(["Gt", "Lt"]), st.integers(0, 99).map(lambda n: (str(n),))),
)


@given(st.lists(requirements, max_size=4))
def test_a_selector_survives_its_text(parts):
    selector = Selector(tuple(sorted(parts)))
    assert parse_selector(str(selector)) == selector


@given(st.text("ab1 =!(),<>in/-", max_size=16))
def test_any_text_is_refused_or_means_what_it_prints(text):
    try:
        selector = parse_selector(text)
    except ValueError as error:
        assert "expected" in str(error) or "Invalid value" in str(error)
    else:
        assert parse_selector(str(selector)) == selector


@pytest.mark.parametrize(
    ("text", "labels", "matches"),
    [
        pytest.param("a!=x", {}, True, id="an absent label is unequal"),
        pytest.param("a=", {}, False, id="an absent label is not an empty one"),
        pytest.param("a in (x,)", {"a": ""}, True, id="a set can hold the empty value"),
        pytest.param("a>9", {"a": "10"}, True, id="numbers compare as numbers"),
        pytest.param("a>9", {"a": "ten"}, False, id="text is no number"),
    ],
)
def test_matching(text, labels, matches):
    assert parse_selector(text).matches(labels) is matches
