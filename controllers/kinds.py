"""Every kind of object that the cluster can hold, but for Events: too many to cache, and never owners."""

from collections.abc import Iterator

from kubesim.controllers.conditions import status_of
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.schema import builtin_resources

_LEFT_OUT = ("events", "flowschemas", "prioritylevelconfigurations")


class Kinds:
    """A kind stays known after its definition is deleted, so that what its objects owned is still collected."""

    def __init__(self) -> None:
        self._by_name: dict[str, Resource] = {}
        self._by_kind: dict[tuple[str, str], Resource] = {}
        # A custom resource is cached under the version first seen. This is the one that takes writes today.
        self.served_as: dict[Resource, Resource] = {}
        for resource, entry in builtin_resources().items():
            if "watch" in entry["verbs"] and resource.plural not in _LEFT_OUT:
                self._add(resource)

    def __iter__(self) -> Iterator[Resource]:
        return iter(self._by_name.values())

    def named(self, name: str) -> Resource | None:
        return self._by_name.get(name)

    def of_owner(self, reference: Object) -> Resource | None:
        return self._by_kind.get((reference["apiVersion"].rpartition("/")[0], reference["kind"]))

    def define(self, definition: Object) -> Resource | None:
        """Takes note of a CustomResourceDefinition. Returns its resource once that is served."""
        spec = definition["spec"]
        served = [each for each in spec["versions"] if each["served"]]
        if not served or status_of(definition, "Established") != "True":
            return None
        version = max(served, key=lambda each: bool(each["storage"]))["name"]
        names, namespaced = spec["names"], spec["scope"] == "Namespaced"
        resource = Resource(f"{spec['group']}/{version}", names["plural"], names["kind"], namespaced)
        cached = self._add(resource)
        self.served_as[cached] = resource
        return cached

    def _add(self, resource: Resource) -> Resource:
        first = self._by_name.setdefault(resource.name, resource)
        self._by_kind[resource.group, resource.kind] = first
        return first
