"""Remembers what replicas' repeated parts decode to."""

from collections.abc import Callable
from typing import Any

import orjson

from kubesim.kube.schema import Shape

# The list collects the names of unknown fields; `unknown_fields` finds their paths, on the rare occasion of any.
Decoder = Callable[[Any, list[str]], Any]

MAX_REMEMBERED, LONGEST_REMEMBERED = 512, 4096
_COPIED_LISTS = {"Container", "EnvVar", "PodCondition", "NodeCondition", "Toleration"}
# No default of an enclosing value changes one of these. A dumped pod's containers never repeat: each names a token.
_SHARED_LISTS = {"EnvVar", "EnvFromSource", "PodCondition", "Toleration", "OwnerReference", "TopologySpreadConstraint"}
_SHARED = {"Probe", "SecurityContext", "PodSecurityContext", "Lifecycle", "Affinity", "ProjectedVolumeSource"}


def recalling(shape: Shape, decode: Decoder, *, sharing: bool) -> Decoder:
    """`decode` itself, for a shape that does not repeat."""
    listed = shape.item.name.rpartition(".")[2] if shape.item and shape.kind == "list" else ""
    if sharing:
        repeats = listed in _SHARED_LISTS or shape.name.rpartition(".")[2] in _SHARED
        return _remembering(decode, _as_it_is, _as_it_is) if repeats else decode
    return _remembering(decode, _as_text, orjson.loads) if listed in _COPIED_LISTS else decode


def _as_it_is(result: Any) -> Any:
    return result


def _as_text(result: Any) -> bytes:
    """To parse a known result costs a tenth of working it out. The copy sheds orjson's working buffer."""
    return bytes(memoryview(orjson.dumps(result)))


def _remembering(decode: Decoder, keep: Callable[[Any], Any], recall: Callable[[Any], Any]) -> Decoder:
    results: dict[bytes, Any] = {}

    def decode_or_recall(value: Any, unknown: list[str]) -> Any:
        if known := results.get(text := orjson.dumps(value)):
            return recall(known)
        before = len(unknown)
        result = decode(value, unknown)
        if len(unknown) == before and len(text) <= LONGEST_REMEMBERED:
            if len(results) == MAX_REMEMBERED:
                results.clear()
            results[bytes(memoryview(text))] = keep(result)
        return result

    return decode_or_recall
