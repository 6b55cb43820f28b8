import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubesim.apiserver import turns
from kubesim.apiserver.ownership.field_sets import is_well_formed
from kubesim.apiserver.packed import Packed, PackedRecord
from kubesim.kube.objects import with_metadata


@given(st.lists(st.tuples(st.text("ab", max_size=2), st.integers())))
def test_sorting_in_steps_is_a_stable_sort(pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(turns, "SORTED_PER_STEP", 3)
        assert turns.at_once(turns.sorting(pairs, lambda pair: pair[0])) == sorted(pairs, key=lambda pair: pair[0])


@pytest.mark.parametrize("rest", [{}, {"spec": {"metadata": {"resourceVersion": "1"}}}])
@pytest.mark.parametrize("managers", [{}, {"managedFields": [{"manager": "a"}]}])
def test_a_packed_record_is_the_object_at_its_revision_and_components_get_no_managers(managers, rest):
    plain = {**rest, "metadata": {"name": 'a"', "resourceVersion": "9"}, "apiVersion": "v1", "kind": "Thing"}
    record = PackedRecord(Packed.of(with_metadata(plain, **managers), ()), 12)
    assert record.obj == with_metadata(plain, resourceVersion="12", **managers)
    assert orjson.loads(record.json_for_components()) == with_metadata(plain, resourceVersion="12")


_GOOD_STEPS = (".", "f:a", 'k:{"name":"a"}')
_TREES = st.recursive(
    st.sampled_from([{}, {}, {}, None, [], "", 0]),
    lambda inner: st.dictionaries(st.sampled_from([*_GOOD_STEPS, "a", "k:1"]), inner),
    max_leaves=4,
)


@given(_TREES)
def test_a_field_set_is_well_formed_only_if_every_node_is_whatever_was_seen_before(tree):
    def expected(node):
        return type(node) is dict and all(key in _GOOD_STEPS and expected(child) for key, child in node.items())

    assert [is_well_formed(tree), is_well_formed(tree)] == [expected(tree)] * 2
