"""Malformed and outsized requests get a 4xx Status and change nothing. The fixture fails on any traceback."""

import gzip
import json

import pytest

from kubesim.apiserver.limits import MAX_BODY_BYTES, MAX_DEPTH
from kubesim.kube.resources import CRDS
from kubesim.kube.writes import APPLY_PATCH, JSON_PATCH, MERGE_PATCH
from tests.apiserver.test_crds import WIDGETS, definition, widget

MAPS, YAML, PROTOBUF = (
    "/api/v1/namespaces/default/configmaps",
    "application/yaml",
    "application/vnd.kubernetes.protobuf",
)
ALL, ONE = WIDGETS.path("default"), WIDGETS.path("default", "a")
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
LONG_ALIASES = f"a: &a {'x' * 60_000}\nb: [{'*a, ' * 1000}]"
DOUBLINGS = [{"op": "copy", "from": "/spec", "path": f"/spec/{number}"} for number in range(40)]
SINKINGS = [{"op": "copy", "from": "/spec", "path": "/spec/in"}] * 300


def nested(depth):
    return json.loads('{"k":' * depth + "1" + "}" * depth)


def contents(bare):
    return [bare.call("GET", path) for path in (MAPS, ALL)]


def case(name, code, method, path, body, content_type="application/json", **headers):
    return pytest.param(code, method, path, body, {"Content-Type": content_type, **headers}, id=name)


@pytest.mark.parametrize(
    ("code", "method", "path", "body", "headers"),
    [
        case("not UTF-8", 400, "POST", MAPS, b'{"a":"\xff"}'),
        case("a byte too long", 413, "POST", MAPS, b" " * (MAX_BODY_BYTES + 1)),
        case("a compressed bomb", 413, "POST", MAPS, gzip.compress(b" " * 2**26), **{"Content-Encoding": "gzip"}),
        case("not compressed as it says", 400, "POST", MAPS, b"{}", **{"Content-Encoding": "gzip"}),
        case("a level too deep", 400, "POST", ALL, widget("b", nested(MAX_DEPTH))),
        case("deeper than can be encoded", 400, "POST", ALL, widget("b", nested(300))),
        case("deeper than can be parsed", 400, "POST", MAPS, b"[" * 100_000),
        case("deep YAML", 400, "POST", MAPS, b"[" * 100_000, YAML),
        case("YAML aliases that double", 400, "POST", MAPS, ALIASES.encode(), YAML),
        case("YAML aliases of a long text", 400, "POST", MAPS, LONG_ALIASES.encode(), YAML),
        case("YAML that JSON cannot hold", 400, "POST", MAPS, b"data: {[a]: b}", YAML),
        case("protobuf cut short", 400, "POST", MAPS, b"k8s\0\x0a\x7f", PROTOBUF),
        case("a merge that nests too deeply", 400, "PATCH", ONE, {"spec": nested(MAX_DEPTH)}, MERGE_PATCH),
        case(
            "an apply that nests too deeply",
            400,
            "PATCH",
            f"{ONE}?fieldManager=m",
            widget("a", nested(MAX_DEPTH)),
            APPLY_PATCH,
        ),
        case("copies that double", 422, "PATCH", ONE, DOUBLINGS, JSON_PATCH),
        case("copies that nest", 400, "PATCH", ONE, SINKINGS[:150], JSON_PATCH),
        case("copies that nest past the encoder", 422, "PATCH", ONE, SINKINGS, JSON_PATCH),
        case(
            "a patch that leaves no object", 422, "PATCH", ONE, [{"op": "replace", "path": "", "value": 3}], JSON_PATCH
        ),
        case("delete options that are a list", 400, "DELETE", ONE, b"[]"),
        case("delete options that are false, for a collection", 400, "DELETE", ALL, b"false"),
        case("a forged page token", 400, "GET", f"{MAPS}?continue=W10", None),
        case("a version of other digits", 400, "GET", f"{MAPS}/a?resourceVersion=%C2%B2", None),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(bare, code, method, path, body, headers):
    bare.call("POST", CRDS.path(), definition())
    bare.call("POST", ALL, widget("a", {"k": "v"}))
    before = contents(bare)
    answered, status = bare.request(method, path, body, headers)
    assert (answered, status["kind"], status["code"]) == (code, "Status", code)
    assert contents(bare) == before
    assert "Traceback" not in bare.log


def test_the_deepest_object_can_be_listed_watched_and_sent_back(live):
    live.call("POST", CRDS.path(), definition())
    stored = live.call("POST", ALL, widget("a", nested(MAX_DEPTH - 1)))
    live.settle()
    assert live.call("GET", ALL)["items"] == [stored]
    assert live.call("GET", f"{ALL}?watch=1&timeoutSeconds=1") == {"type": "ADDED", "object": stored}
    assert live.call("PUT", ONE, stored) == stored


def test_patches_cannot_grow_an_object_past_the_limit(bare):
    half = "x" * (MAX_BODY_BYTES // 2)
    bare.call("POST", CRDS.path(), definition())
    bare.call("POST", ALL, widget("a", {"one": half}))
    assert bare.request("PATCH", ONE, {"spec": {"two": half}})[0] == 413
    assert list(bare.call("PATCH", ONE, {"spec": {"one": None, "two": half}})["spec"]) == ["two"]
