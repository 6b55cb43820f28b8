"""Takes part of a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.schema import builtin_resources
from kubesim.kube.selectors import parse_selector
from kubesim.simulation.sources.items import Item, note

WORKLOAD_KINDS = (
    "Pod",
    "ReplicaSet",
    "ReplicationController",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "CronJob",
)


@dataclass(frozen=True)
class Filters:
    namespaces: tuple[str, ...] = ()
    selector: str = ""  # on pods and workloads
    node_selector: str = ""

    def __post_init__(self) -> None:
        for flag, text in (("--selector", self.selector), ("--node-selector", self.node_selector)):
            try:
                parse_selector(text)
            except ValueError as error:
                raise UserError(f"{flag}: {error}") from None

    def selector_for(self, kind: str) -> str:
        return self.node_selector if kind == "Node" else self.selector if kind in WORKLOAD_KINDS else ""

    def apply(self, items: Iterable[Item]) -> Iterator[Item]:
        if self == Filters():
            yield from items
            return
        selectors = {kind: parse_selector(self.selector_for(kind)) for kind in ("Node", *WORKLOAD_KINDS)}
        namespaced = {resource.kind for resource in builtin_resources() if resource.namespaced}

        def keeps(obj: Object) -> bool:
            namespace = dig(obj, "metadata", "namespace") or ("default" if obj["kind"] in namespaced else "")
            if self.namespaces and namespace and namespace not in self.namespaces:
                return False
            labels = dig(obj, "metadata", "labels")
            return obj["kind"] not in selectors or selectors[obj["kind"]].matches(
                labels if type(labels) is dict else {}
            )

        yield from (item for item in items if keeps(item.obj))
        if self.namespaces or self.selector:
            yield note("", caveats=["Pods were filtered out, so nodes look emptier here than they are."])
        if self.node_selector:
            yield note("", caveats=[f"Only the nodes that match {self.node_selector} were imported."])
