"""Properties of the three patch formats."""

from contextlib import suppress

import jsonpatch
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.apiserver.patch.json_patch import json_patch
from kubesim.apiserver.patch.merge import merge_patch
from kubesim.apiserver.patch.strategic import strategic_patch
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import deep_copy
from kubesim.kube.schema import shape_of
from tests.apiserver.strategies import json_objects, json_values, words

CONTAINER = shape_of("core.v1.Container")
names = st.lists(st.sampled_from("ABCDEF"), unique=True)


def env(keys, value):
    return [{"name": key, "value": value} for key in keys]


@given(json_objects, json_objects)
def test_a_merge_patch_changes_only_what_it_names_and_only_once(target, patch):
    original = deep_copy(target)
    result = merge_patch(target, patch)
    assert target == original
    assert merge_patch(result, patch) == result
    assert all(result[key] is target[key] for key in target.keys() - patch.keys())
    assert result.keys() == {key for key in {**target, **patch} if patch.get(key, 0) is not None}


@given(json_objects, json_objects)
def test_a_json_patch_made_from_two_objects_leads_from_one_to_the_other(source, goal):
    original = deep_copy(source)
    assert json_patch(source, jsonpatch.make_patch(source, goal).patch) == goal
    assert source == original


pointers = st.lists(words | st.sampled_from(["0", "-1", "-", "9"]), max_size=3).map(lambda s: "/".join(["", *s]))
verbs = st.sampled_from(["add", "remove", "replace", "move", "copy", "test"])
operations = st.fixed_dictionaries(
    {}, optional={"op": verbs | json_values, "path": pointers | json_values, "from": pointers, "value": json_values}
)


@settings(max_examples=300)
@given(json_objects, st.lists(operations, max_size=3))
def test_any_json_patch_applies_or_is_refused_and_leaves_the_original(target, patch):
    original = deep_copy(target)
    try:
        json_patch(target, patch)
    except ApiError as error:
        assert 400 <= error.code < 500
    assert target == original


@given(names, names, names)
def test_a_strategic_patch_merges_items_by_key_and_keeps_both_orders(stored, changed, deleted):
    deleted = [key for key in deleted if key not in changed]
    patch = {"env": env(changed, "new") + [{"name": key, "$patch": "delete"} for key in deleted]}
    result = strategic_patch({"env": env(stored, "old")}, patch, CONTAINER)["env"]
    assert [item for item in result if item["value"] == "new"] == env(changed, "new")
    untouched = [key for key in stored if key not in changed + deleted]
    assert [item for item in result if item["value"] == "old"] == env(untouched, "old")


@given(names.flatmap(lambda keys: st.tuples(st.just(keys), st.permutations(keys))))
def test_set_element_order_gives_any_order(orders):
    stored, wanted = orders
    patch = {"$setElementOrder/env": [{"name": key} for key in wanted]}
    assert strategic_patch({"env": env(stored, "v")}, patch, CONTAINER) == {"env": env(wanted, "v")}


keys = st.sampled_from(
    ["env", "name", "args", "$patch", "$retainKeys", "$setElementOrder/env", "$deleteFromPrimitiveList/args"]
)
directives = st.recursive(
    st.none() | st.sampled_from(["A", "replace", "delete", 1]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.dictionaries(keys, directives, max_size=3))
def test_any_strategic_patch_applies_or_is_refused_and_leaves_the_original(patch):
    target = {"env": env("AB", "v"), "args": ["A"]}
    with suppress(ApiError):
        assert isinstance(strategic_patch(target, patch, CONTAINER), dict)
    assert target == {"env": env("AB", "v"), "args": ["A"]}
