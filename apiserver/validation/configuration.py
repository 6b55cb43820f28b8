"""ConfigMaps, Secrets, Namespaces and Leases."""

from base64 import b64decode

import orjson

from kubesim.apiserver.metadata import FOREGROUND, ORPHAN, spelling_errors
from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Errors,
    Rules,
    between,
    forbidden,
    invalid,
    not_negative,
    required,
    unchanged,
)
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, annotations_of, is_terminating

MAX_DATA_BYTES = 2**20

_DOCKER_KEYS = {"kubernetes.io/dockercfg": ".dockercfg", "kubernetes.io/dockerconfigjson": ".dockerconfigjson"}
_ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name"


def finalizer_name(name: str, /) -> tuple[str, ...]:
    is_known = "/" in name or name in ("kubernetes", ORPHAN, FOREGROUND)
    return () if is_known else ("name is neither a standard finalizer name nor is it fully qualified",)


def _key_errors(obj: Object, part: str) -> Errors:
    for key in obj.get(part, ()):
        yield from spelling_errors(f"{part}[{key}]", key, spelling.config_key)


def _decoded_size(data: Object) -> int:
    return sum(len((text or "").rstrip("=")) * 3 // 4 for text in data.values())


def _config_map_errors(config_map: Object) -> Errors:
    texts, binary = config_map.get("data", {}), config_map.get("binaryData", {})
    yield from _key_errors(config_map, "data")
    yield from (
        invalid(f"data[{key}]", key, "duplicate of key present in binaryData") for key in texts if key in binary
    )
    yield from _key_errors(config_map, "binaryData")
    if sum(len(text.encode()) for text in texts.values()) + _decoded_size(binary) > MAX_DATA_BYTES:
        yield FieldError.too_long("[]", MAX_DATA_BYTES)


def _frozen_errors(new: Object, old: Object) -> Errors:
    for part in ("immutable", "data", "binaryData") if old.get("immutable") else ():
        if new.get(part) != old.get(part):
            yield forbidden(part, "field is immutable when `immutable` is set")


def _secret_errors(secret: Object) -> Errors:
    kind, data = secret["type"], secret.get("data", {})
    yield from _key_errors(secret, "data")
    if _decoded_size(data) > MAX_DATA_BYTES:
        yield FieldError.too_long("data", MAX_DATA_BYTES)
    if kind == "kubernetes.io/service-account-token" and not annotations_of(secret).get(_ACCOUNT_ANNOTATION):
        yield required(f"metadata.annotations[{_ACCOUNT_ANNOTATION}]")
    elif key := _DOCKER_KEYS.get(kind):
        if key not in data:
            yield required(f"data[{key}]")
        elif not _is_json_object(b64decode(data[key] or "")):
            yield invalid(f"data[{key}]", "<secret contents redacted>", "must be a JSON object")
    elif kind == "kubernetes.io/basic-auth" and data.keys().isdisjoint(("username", "password")):
        yield from (required(f"data[{key}]") for key in ("username", "password"))
    elif kind == "kubernetes.io/ssh-auth" and not data.get("ssh-privatekey"):
        yield required("data[ssh-privatekey]")
    elif kind == "kubernetes.io/tls":
        yield from (required(f"data[{key}]") for key in ("tls.crt", "tls.key") if key not in data)


def _is_json_object(text: bytes) -> bool:
    try:
        return isinstance(orjson.loads(text), dict | None)
    except ValueError:
        return False


def _namespace_errors(namespace: Object) -> Errors:
    for name in namespace["spec"].get("finalizers", ()):
        yield from spelling_errors("spec.finalizers", name, syntax.qualified_name)
        yield from spelling_errors("spec.finalizers", name, finalizer_name)


def _namespace_status_errors(new: Object, old: Object) -> Errors:
    phase, when = ("Terminating", "is not empty") if is_terminating(new) else ("Active", "is empty")
    if new["status"]["phase"] != phase:
        yield invalid("status.Phase", new["status"]["phase"], f"may only be '{phase}' if `deletionTimestamp` {when}")


def _lease_errors(lease: Object) -> Errors:
    yield from between(lease["spec"], "spec", "leaseDurationSeconds", 1, INT32_MAX, "must be greater than 0")
    yield from not_negative(lease["spec"], "spec", "leaseTransitions")


RULES = {
    "configmaps": Rules(_config_map_errors, _frozen_errors),
    "secrets": Rules(_secret_errors, lambda new, old: [*unchanged(new, old, "", "type"), *_frozen_errors(new, old)]),
    "namespaces": Rules(_namespace_errors, status=_namespace_status_errors),
    "leases.coordination.k8s.io": Rules(_lease_errors),
}
