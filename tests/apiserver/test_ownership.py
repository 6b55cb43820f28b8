"""managedFields and server-side apply, beyond the recorded cases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.apiserver.decoding import decoder_for, zero_value
from kubesim.apiserver.ownership.comparing import compare, created
from kubesim.apiserver.ownership.field_sets import difference, intersection, paths, tree, union
from kubesim.apiserver.ownership.layout import layout_of_shape
from kubesim.apiserver.request import Request
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import EMPTY
from kubesim.kube.resources import CONFIG_MAPS, PODS
from tests.apiserver.strategies import typed_objects
from tests.support.builders import make_pod, make_priority_class
from tests.support.sim import Sim

field_sets = st.recursive(
    st.just({}),
    lambda inner: st.builds(tree, st.dictionaries(st.sampled_from(["f:a", "f:b"]), inner, min_size=1), st.booleans()),
    max_leaves=6,
).map(lambda fields: {"f:root": fields})


def write(sim, manager, data, patch_type=writes.APPLY_PATCH, force=False):
    registry = sim.server.registry
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, **({"data": data} if data else {})}
    request = Request(
        "patch", registry.catalog[CONFIG_MAPS], "default", "a", body, "", patch_type, manager, force=force
    )
    return registry.handle(request).content.obj


def owners(obj):
    return {entry["manager"]: set(paths(entry["fieldsV1"])) for entry in obj["metadata"].get("managedFields", ())}


@given(field_sets, field_sets)
def test_field_sets_behave_as_sets_of_paths(one, other):
    left, right = set(paths(one)), set(paths(other))
    assert set(paths(union(one, other))) == left | right
    assert set(paths(difference(one, other))) == left - right
    assert set(paths(intersection(one, other))) == left & right


applies = st.tuples(
    st.sampled_from("xyz"), st.dictionaries(st.sampled_from("abc"), st.sampled_from("12")), st.booleans()
)


@given(st.lists(applies, max_size=8))
def test_appliers_follow_the_model_of_ownership(steps):
    sim, values, owned = Sim(), {}, {}
    for manager, data, force in steps:
        changed = {key for key in data if values.get(key) != data[key]}
        if not force and any(keys & changed for name, keys in owned.items() if name != manager):
            with pytest.raises(ApiError, match="Apply failed"):
                write(sim, manager, data)
            continue
        owned = {name: keys - changed for name, keys in owned.items()} | {manager: set(data)}
        values = {key: value for key, value in (values | data).items() if any(key in keys for keys in owned.values())}
        obj = write(sim, manager, data, force=force)
        assert obj.get("data", {}) == values
        assert owners(obj) == {name: {f".data.{key}" for key in keys} for name, keys in owned.items() if keys}
    sim.assert_nothing_stored_was_changed()


def test_the_oldest_updaters_are_folded_into_one(sim):
    write(sim, "applier", {"k": "v"})
    for number in range(12):
        sim.clock.jump_to(sim.clock.now() + 1)
        obj = write(sim, f"m{number}", {f"k{number}": "v"}, writes.MERGE_PATCH)
    assert list(owners(obj)) == ["applier", "ancient-changes", *(f"m{number}" for number in range(3, 12))]
    assert owners(obj)["ancient-changes"] == {".data.k0", ".data.k1", ".data.k2"}


def test_an_apply_that_changes_nothing_keeps_its_time(sim):
    first = write(sim, "one", {"k": "v"})
    sim.clock.jump_to(sim.clock.now() + 60)
    assert write(sim, "one", {"k": "v"}) == first


def test_pods_of_one_shape_share_their_field_set(sim):
    for name in "ab":
        spec = {"containers": [{"name": "app", "image": name}]}
        sim.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
    one, other = (each.obj["metadata"]["managedFields"][0] for each in sim.server.store.records(PODS.name))
    assert one["fieldsV1"] is other["fieldsV1"]


@pytest.mark.parametrize("fields", [3, [], {"f:data": 3}, {"k:{": {}}, {"odd": {}}, None])
def test_managed_fields_that_cannot_be_read_are_ignored(sim, fields):
    before = write(sim, "one", {"k": "v"})
    entry = {"manager": "x", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields}
    assert sim.patch(CONFIG_MAPS, "a", {"metadata": {"managedFields": [entry]}}) == before


@given(typed_objects())
def test_a_remembered_outline_gives_the_fields_that_comparing_would(typed):
    shape, obj = typed
    layout, blank, decoded = layout_of_shape(shape), zero_value(shape), decoder_for(shape)(obj, [])
    assert created(layout, blank, decoded, EMPTY) == compare(layout, blank, decoded)[0]


def test_objects_that_differ_only_in_an_item_name_or_a_zero_own_different_fields(sim):
    for name in "ab":
        pod = sim.create(make_pod(name, container={"name": name}))
        assert f'.spec.containers[name="{name}"]' in owners(pod)["kubesim"]
    for value in (0, 1):
        assert (".value" in owners(sim.create(make_priority_class(f"p{value}", value)))["kubesim"]) == bool(value)
