"""What an admission plugin is given, and what it must be."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from kubesim.apiserver.request import Request
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource

if TYPE_CHECKING:
    from kubesim.apiserver.registry import Registry


@dataclass(slots=True)
class Review:
    operation: str  # create, update or delete; a patch is an update
    request: Request
    obj: Object  # `mutate` may change it, except on delete
    old: Object | None

    @property
    def resource(self) -> Resource:
        return self.request.strategy.resource

    def forbidden(self, why: str) -> ApiError:
        metadata = self.obj["metadata"]
        return ApiError.forbidden(self.resource, metadata.get("name") or metadata.get("generateName", ""), why)


class AdmissionPlugin:
    # Pairs of a resource name ("pods", "pods/status", or "*" for every resource) and an operation.
    handles: ClassVar[set[tuple[str, str]]]

    def __init__(self, registry: "Registry") -> None:
        self.registry = registry

    def lookup(self, resource: Resource, name: str, namespace: str = "") -> Object | None:
        record = self.registry.store.get(resource.name, (namespace, name))
        return record.obj if record else None

    def objects(self, resource: Resource, namespace: str = "") -> list[Object]:
        return [record.obj for record in self.registry.store.records(resource.name, namespace)]

    def mutate(self, review: Review) -> None:
        """Runs on the defaulted object, before the kind's strategy."""

    def validate(self, review: Review) -> None:
        """Runs on the final object, just before it is stored."""
