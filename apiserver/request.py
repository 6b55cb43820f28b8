"""A request for one object, whatever carried it, and its reply."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from kubesim.apiserver.record import Record
from kubesim.kube.objects import Object

if TYPE_CHECKING:
    from kubesim.apiserver.strategy import Strategy


@dataclass(slots=True)
class Request:
    verb: str  # get, create, update, patch or delete
    strategy: "Strategy"
    namespace: str = ""
    name: str = ""
    body: Any = None  # as the client sent it; never changed
    subresource: str = ""
    patch_type: str = ""
    manager: str = "kubesim"
    finished: bool = False  # as in a Write; only components can say so
    dry_run: bool = False
    force: bool = False
    field_validation: str = "Warn"
    duplicate_fields: tuple[str, ...] = ()  # complaints, of what only the reader of the body's text can see
    warnings: list[str] = field(default_factory=list)


class Scale(Record):
    """An answer that has the views of a stored object, though it is not of the resource's own kind."""


class Reply(NamedTuple):
    code: int
    content: Record | Object  # a Record other than a Scale is of the request's kind, in its stored form


def success(**fields: Any) -> Object:
    return {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", **fields}
