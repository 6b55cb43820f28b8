"""From bytes to a stored object: protobuf, the decoder, and field selectors."""

import base64
import struct
from contextlib import suppress
from datetime import datetime

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubesim.apiserver.decoding import Mismatch, decoder_for, unknown_fields
from kubesim.apiserver.protobuf import load_protobuf
from kubesim.apiserver.selection import FieldTerm, parse_field_selector
from kubesim.kube.objects import deep_copy
from kubesim.kube.schema import shape_of
from tests.apiserver.strategies import json_values, typed_objects, values_of

POD, SCHEMA = shape_of("core.v1.Pod"), shape_of("apiextensions.v1.JSONSchemaProps")


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def wire(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def encoded(shape, value):
    match shape.kind, value:
        case "struct", _:
            return b"".join(encoded_field(shape.fields[name], each) for name, each in value.items())
        case "float64", _:
            return float(value)
        case "bytes", _:
            return base64.b64decode(value)
        case "Quantity", _:
            return wire(1, value)
        case "IntOrString", _:
            return wire(1, 1) + wire(3, value) if isinstance(value, str) else wire(1, 0) + wire(2, value)
        case "Time" | "MicroTime", _:
            moment = datetime.fromisoformat(value)
            return wire(1, int(moment.timestamp())) + wire(2, moment.microsecond * 1000)
        case "RawExtension" | "FieldsV1" | "JSON", _:
            return wire(1, orjson.dumps(value))
        case kind, list():
            return b"".join(wire(1 if kind == "StringList" else 2, each) for each in value)
        case kind, dict():
            return wire(2 if kind == "JSONSchemaPropsOrBool" else 1, encoded(SCHEMA, value))
        case "JSONSchemaPropsOrBool", _:
            return wire(1, value)
    return value


def encoded_field(field, value):
    *outer, number = field.pb
    if field.shape.kind == "list":
        parts = [encoded(field.shape.item, each) for each in value]
    elif field.shape.kind == "map":
        parts = [wire(1, key) + wire(2, encoded(field.shape.item, each)) for key, each in value.items()]
    else:
        parts = [encoded(field.shape, value)]
    data = b"".join(wire(number, part) for part in parts)
    for each in reversed(outer):
        data = wire(each, data)
    return data


def protobuf_body(shape, obj):
    content = {name: value for name, value in obj.items() if name not in ("kind", "apiVersion")}
    return b"k8s\0" + wire(1, wire(1, obj["apiVersion"]) + wire(2, obj["kind"])) + wire(2, encoded(shape, content))


@settings(max_examples=150)
@given(typed_objects())
def test_protobuf_and_json_decode_to_the_same_object(typed):
    shape, obj = typed
    decode = decoder_for(shape)
    assert decode(load_protobuf(protobuf_body(shape, obj)), []) == decode(obj, [])


@given(values_of(SCHEMA))
def test_protobuf_carries_the_unions_of_a_crd_schema(schema):
    crd = {"kind": "CustomResourceDefinition", "apiVersion": "apiextensions.k8s.io/v1"}
    crd["spec"] = {"versions": [{"schema": {"openAPIV3Schema": schema}}]}
    shape = shape_of("apiextensions.v1.CustomResourceDefinition")
    assert decoder_for(shape)(load_protobuf(protobuf_body(shape, crd)), []) == decoder_for(shape)(crd, [])


@settings(max_examples=150)
@given(typed_objects(), st.data())
def test_damaged_protobuf_is_read_or_refused_but_never_crashes(typed, data):
    shape, obj = typed
    body = bytearray(protobuf_body(shape, obj))
    body[data.draw(st.integers(len(body) // 2, len(body) - 1))] = data.draw(st.integers(0, 255))
    with suppress(ValueError, Mismatch):
        assert "metadata" in decoder_for(shape)(load_protobuf(bytes(body)), [])


def test_truncated_protobuf_is_refused():
    body = protobuf_body(POD, {"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "abc"}})
    with pytest.raises(ValueError, match="unexpected EOF"):
        load_protobuf(body[:-1])


@settings(max_examples=150)
@given(typed_objects())
def test_decoding_leaves_its_input_alone_and_settles(typed):
    shape, obj = typed
    original, unknown = deep_copy(obj), []
    once = decoder_for(shape)(obj, unknown)
    assert (obj, unknown) == (original, [])
    assert decoder_for(shape)(deep_copy(once), unknown) == once


@given(st.lists(values_of(shape_of("core.v1.PodSpec")), min_size=1, max_size=3), st.booleans())
def test_sharing_parts_between_pods_and_templates_changes_none_of_them(specs, host_network):
    probe = {"httpGet": {"port": 80}}
    common = {"env": [{"name": "A"}], "livenessProbe": probe, "ports": [{"containerPort": 80}]}
    container = {**common, "resources": {"limits": {"cpu": 1}}}
    bodies = [{"spec": {"containers": [container], "hostNetwork": host_network, **spec}} for spec in specs]
    cases = [(shape, body) for body in bodies for shape in (POD, shape_of("core.v1.PodTemplateSpec"), POD)]
    shared = [decoder_for(shape, sharing=True)(body, []) for shape, body in cases]
    assert shared == [decoder_for(shape)(body, []) for shape, body in cases]


@given(st.sampled_from(sorted(shape_of("core.v1.PodSpec").fields)), json_values)
def test_any_value_in_any_field_is_decoded_or_named_in_the_refusal(name, value):
    pod, unknown = {"spec": {name: value}}, []
    try:
        decoded = decoder_for(POD)(pod, unknown)
    except Mismatch as mismatch:
        assert f"spec.{name}" in str(mismatch)
    else:
        assert len(list(unknown_fields(POD, pod))) == len(unknown)
        assert not list(unknown_fields(POD, decoded))


@given(st.lists(st.builds(FieldTerm, st.text("ab.", min_size=1), st.text("ab,=\\! "), st.booleans())))
def test_a_field_selector_survives_being_written_and_read(terms):
    def escaped(value):
        return "".join(f"\\{each}" if each in "\\,=" else each for each in value)

    text = ",".join(f"{term.field}{'=' if term.equal else '!='}{escaped(term.value)}" for term in terms)
    assert list(parse_field_selector(text)) == terms


@pytest.mark.parametrize("text", ["a", "a=b=c", "a=b\\", "a=\\x"])
def test_a_malformed_field_selector_is_refused(text):
    with pytest.raises(ValueError, match="invalid"):
        list(parse_field_selector(text))
