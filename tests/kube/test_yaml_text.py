import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.kube.yaml_text import load_yaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        pytest.param("a: 2020-01-02T03:04:05Z", {"a": "2020-01-02T03:04:05Z"}, id="a timestamp stays text"),
        pytest.param("a: 12:30", {"a": "12:30"}, id="there are no base-60 numbers"),
        pytest.param("a: 0644", {"a": 420}, id="a leading zero is octal"),
        pytest.param("a: 12e6", {"a": 12000000}, id="an exponent needs no point"),
        pytest.param("a: [yes, n, 'no', ~]", {"a": [True, False, "no", None]}, id="yes and n are booleans"),
        pytest.param("80: x\non: y", {"80": "x", "true": True}, id="keys are text"),
        pytest.param("a: =", {"a": "="}, id="an equals sign is text"),
        pytest.param("a: !!str 1", {"a": "1"}, id="a tag makes text"),
        pytest.param("a: &x {k: 1}\nb: {<<: *x, l: 2}", {"a": {"k": 1}, "b": {"k": 1, "l": 2}}, id="merge keys"),
    ],
)
def test_plain_scalars_are_read_as_go_reads_them(text, value):
    assert load_yaml(text) == [value]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a: 1\nb: [", "line 3: ", id="unclosed"),
        pytest.param("a: &x [*x]", "line 1: unknown anchor 'x'", id="an anchor inside itself"),
        pytest.param("[" * 300 + "]" * 300, "line 1: nested more than 200", id="too deep"),
        pytest.param("[" * 100_000, "line 1: .*nest", id="deep enough to overflow a stack"),
        pytest.param("a: {{ .Values.a }}", "template that was not rendered", id="a Helm template"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)),
            "aliases expand to more than 16 MiB",
            id="an alias bomb",
        ),
    ],
)
def test_bad_text_is_refused_with_its_line(text, message):
    with pytest.raises(ValueError, match=message):
        load_yaml(text)


leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(st.characters(max_codepoint=0x7E))
values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab<1 :"), inner), max_leaves=10)


@given(values)
def test_json_is_yaml(value):
    assert load_yaml(json.dumps([value])) == [[value]]
