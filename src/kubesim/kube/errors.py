"""Failures in Kubernetes' own form: a `Status`, and the field errors inside it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import orjson

from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource


def quoted(value: Any) -> str:
    return orjson.dumps(value).decode()


class UserError(Exception):
    """A mistake or a failure that the message alone explains; commands print it without a traceback."""


class FieldError(NamedTuple):
    field: str
    reason: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"

    @classmethod
    def _of(cls, field: str, reason: str, *parts: str) -> Self:
        return cls(field, reason, ": ".join(filter(None, parts)))

    @classmethod
    def required(cls, field: str, detail: str = "") -> Self:
        return cls._of(field, "FieldValueRequired", "Required value", detail)

    @classmethod
    def invalid(cls, field: str, value: Any, detail: str) -> Self:
        return cls._of(field, "FieldValueInvalid", "Invalid value", quoted(value), detail)

    @classmethod
    def immutable(cls, field: str, value: Any) -> Self:
        return cls.invalid(field, value, "field is immutable")

    @classmethod
    def unsupported(cls, field: str, value: Any, supported: Iterable[str]) -> Self:
        choices = f"supported values: {', '.join(map(quoted, supported))}"
        return cls._of(field, "FieldValueNotSupported", "Unsupported value", quoted(value), choices)

    @classmethod
    def forbidden(cls, field: str, detail: str) -> Self:
        return cls._of(field, "FieldValueForbidden", "Forbidden", detail)

    @classmethod
    def duplicate(cls, field: str, value: Any) -> Self:
        return cls._of(field, "FieldValueDuplicate", "Duplicate value", quoted(value))

    @classmethod
    def not_found(cls, field: str, value: Any) -> Self:
        return cls._of(field, "FieldValueNotFound", "Not found", quoted(value))

    @classmethod
    def too_long(cls, field: str, limit: int) -> Self:
        return cls._of(field, "FieldValueTooLong", "Too long", f"may not be more than {limit} bytes")

    @classmethod
    def too_many(cls, field: str, count: int, limit: int) -> Self:
        return cls._of(field, "FieldValueTooMany", "Too many", str(count), f"must have at most {limit} items")


def joined(problems: Iterable[object]) -> str:
    """Several errors as Kubernetes prints them: bracketed when there is more than one."""
    texts = list(dict.fromkeys(map(str, problems)))
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def details_of(group: str, kind: str, name: str) -> Object:
    return {key: value for key, value in (("name", name), ("group", group), ("kind", kind)) if value}


class ApiError(UserError):
    def __init__(self, code: int, reason: str, message: str, details: Object | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.message = message
        self.details = details

    def __reduce__(self) -> tuple[type["ApiError"], tuple[int, str, str, Object | None]]:
        """So that it can cross to another process, where a subclass arrives as this class."""
        return ApiError, (self.code, self.reason, self.message, self.details)

    def status(self) -> Object:
        status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": self.message}
        optional = {"reason": self.reason or None, "details": self.details}
        return {**status, **{key: value for key, value in optional.items() if value is not None}, "code": self.code}

    @classmethod
    def from_status(cls, status: Object) -> Self:
        return cls(status.get("code", 500), status.get("reason", ""), status.get("message", ""), status.get("details"))

    @classmethod
    def _about(cls, code: int, reason: str, message: str, resource: Resource, name: str) -> Self:
        return cls(code, reason, message, details_of(resource.group, resource.plural, name))

    @classmethod
    def bad_request(cls, message: str) -> Self:
        return cls(400, "BadRequest", message)

    @classmethod
    def unclassified(cls, message: str) -> Self:
        """A refusal to which Kubernetes gives no code or reason of its own, though the fault is the client's."""
        return cls(500, "", message)

    @classmethod
    def forbidden(cls, resource: Resource, name: str, why: str) -> Self:
        subject = f"{resource.name} {quoted(name)}" if name else resource.name
        return cls._about(403, "Forbidden", f"{subject} is forbidden: {why}", resource, name)

    @classmethod
    def not_found(cls, resource: Resource, name: str) -> Self:
        return cls._about(404, "NotFound", f"{resource.name} {quoted(name)} not found", resource, name)

    @classmethod
    def no_such_path(cls) -> Self:
        return cls(404, "NotFound", "the server could not find the requested resource", {})

    @classmethod
    def method_not_allowed(cls) -> Self:
        return cls(405, "MethodNotAllowed", "the server does not allow this method on the requested resource", {})

    @classmethod
    def already_exists(cls, resource: Resource, name: str, prefix: str = "") -> Self:
        message = f"{prefix}{resource.name} {quoted(name)} already exists"
        return cls._about(409, "AlreadyExists", message, resource, name)

    @classmethod
    def conflict(cls, resource: Resource, name: str, why: str) -> Self:
        message = f"Operation cannot be fulfilled on {resource.name} {quoted(name)}: {why}"
        return cls._about(409, "Conflict", message, resource, name)

    @classmethod
    def expired(cls, message: str) -> Self:
        return cls(410, "Expired", message)

    @classmethod
    def too_large(cls, message: str) -> Self:
        return cls(413, "RequestEntityTooLarge", f"Request entity too large: {message}")

    @classmethod
    def invalid(cls, group: str, kind: str, name: str, problems: Sequence[FieldError]) -> Self:
        causes = [{"reason": each.reason, "message": each.message, "field": each.field} for each in problems]
        subject = f"{kind}.{group}" if group else kind
        message = f"{subject} {quoted(name)} is invalid: {joined(problems)}"
        return cls(422, "Invalid", message, {**details_of(group, kind, name), "causes": causes})

    @classmethod
    def unavailable(cls, message: str) -> Self:
        return cls(503, "ServiceUnavailable", message)
