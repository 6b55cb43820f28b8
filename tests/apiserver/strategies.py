"""Hypothesis strategies for JSON values, and for objects that fit the schema table."""

import base64

from hypothesis import strategies as st

from kubesim.kube.schema import builtin_resources, shape_of_kind

words = st.text("abé/~", max_size=2)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=10,
)
json_objects = st.dictionaries(words, json_values, max_size=4)
resources = st.sampled_from(list(builtin_resources()))

_LEAVES = {
    "string": words,
    "bool": st.booleans(),
    "int32": st.integers(-(2**31), 2**31 - 1),
    "int64": st.integers(-(2**63), 2**63 - 1),
    "float64": st.sampled_from([0.5, -2.25, 3]),
    "bytes": st.binary(max_size=4).map(lambda data: base64.b64encode(data).decode()),
    "Quantity": st.sampled_from(["0", "100m", "2Gi", "1500m"]),
    "IntOrString": st.integers(-5, 5) | words,
    "Time": st.sampled_from(["1969-12-31T23:59:59Z", "2020-02-29T12:00:00Z"]),
    "MicroTime": st.just("2020-02-29T12:00:00.000123Z"),
    "StringList": st.lists(words, min_size=1, max_size=2),
    "FieldsV1": st.just({"f:a": {}}),
    "RawExtension": json_objects,
    "JSON": json_objects,
    "JSONSchemaPropsOrArray": st.just({"type": "string"}),
    "JSONSchemaPropsOrBool": st.booleans() | st.just({"type": "string"}),
    "JSONSchemaPropsOrStringArray": st.just(["a"]) | st.just({"type": "string"}),
}


@st.composite
def values_of(draw, shape, depth=7):
    if shape.kind == "struct":
        names = [name for name, field in shape.fields.items() if field.pb]
        chosen = draw(st.lists(st.sampled_from(names), max_size=3, unique=True)) if names and depth > 0 else []
        return {name: draw(values_of(shape.fields[name].shape, depth - 1)) for name in chosen}
    if shape.kind == "list":
        return draw(st.lists(values_of(shape.item, depth), min_size=1, max_size=2))
    if shape.kind == "map":
        return draw(st.dictionaries(words, values_of(shape.item, depth), min_size=1, max_size=2))
    return draw(_LEAVES[shape.kind])


@st.composite
def typed_objects(draw):
    """A built-in kind's shape, and an object whose fields have the right types."""
    resource = draw(resources)
    shape = shape_of_kind(resource.api_version, resource.kind)
    return shape, {"kind": resource.kind, "apiVersion": resource.api_version, **draw(values_of(shape))}
