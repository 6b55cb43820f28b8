"""The case under construction, and the pieces that every family uses."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tools.conformance.scheduling.cluster import HOLD_FINALIZER, KINDS, Json

T = TypeVar("T")

PROBES_PER_CASE = 8
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
RACK = "example.com/rack"
ZONES = ["zone-a", "zone-b", "zone-c"]
APPS = ["web", "api", "db"]
REVISIONS = ["v1", "v2"]
NAMESPACE_LABELS = {"team-a": {"env": "prod"}, "team-b": {"env": "dev"}, "team-c": {"env": "prod", "audited": "true"}}


def make(kind: str, name: str, **fields: object) -> Json:
    return {"apiVersion": KINDS[kind][0], "kind": kind, "metadata": {"name": name}, **fields}


def container(name: str = "main", **requests: str) -> Json:
    return {"name": name, "image": "app", **({"resources": {"requests": requests}} if requests else {})}


def expression(key: str, operator: str, values: Sequence[str] = ()) -> Json:
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def name_of(obj: Json) -> str:
    return obj["metadata"]["name"]


def labels_of(obj: Json) -> Json:
    return obj["metadata"].setdefault("labels", {})


def affinity_of(pod: Json, kind: str) -> Json:
    return pod["spec"].setdefault("affinity", {}).setdefault(kind, {})


def set_allocatable(node: Json, resource: str, amount: str) -> None:
    for field in ("capacity", "allocatable"):
        node["status"][field][resource] = amount


def leave_terminating(obj: Json) -> None:
    obj["metadata"]["finalizers"] = [HOLD_FINALIZER]


class Case:
    """`index` counts cases within the family, so that a family can take its variants in turn."""

    def __init__(self, rng: random.Random, index: int) -> None:
        self.rng = rng
        self.index = index
        self.objects: list[Json] = []
        self.probes: list[Json] = []
        self.profiles: list[Json] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def some(self, options: Sequence[T], least: int, most: int) -> list[T]:
        return self.rng.sample(options, min(len(options), self.rng.randint(least, most)))

    def times(self, least: int, most: int) -> range:
        return range(self.rng.randint(least, most))

    def of_kind(self, kind: str) -> list[Json]:
        return [obj for obj in self.objects if obj["kind"] == kind]

    @property
    def nodes(self) -> list[Json]:
        return self.of_kind("Node")

    @property
    def pods(self) -> list[Json]:
        return self.of_kind("Pod")

    def add(self, obj: Json) -> Json:
        if obj not in self.objects:
            self.objects.append(obj)
        return obj

    def add_nodes(self, least: int = 3, most: int = 12) -> None:
        zones = ZONES[: self.pick(2, 3, 3)]
        for number in self.times(least, most):
            name, cores, gibibytes = f"node-{number + 1}", self.pick(2, 4, 4, 8, 16), self.pick(4, 8, 8, 16, 32)
            capacity = {"cpu": str(cores), "memory": f"{gibibytes}Gi", "pods": "110"}
            reserved = {"cpu": f"{cores * 1000 - 80}m", "memory": f"{gibibytes * 1024**2 - 717_316}Ki"}
            node = make(
                "Node",
                name,
                status={"capacity": capacity, "allocatable": {**capacity, **(reserved if self.chance(0.3) else {})}},
            )
            labels_of(node).update({HOSTNAME: name, ZONE: zones[number] if number < 2 else self.pick(*zones)})
            self.add(node)

    def small_container(self) -> Json:
        return container(
            cpu=self.pick("50m", "100m", "250m", "400m"), memory=self.pick("64Mi", "200Mi", "512Mi", "1Gi")
        )

    def add_pod(self, node: Json | None = None) -> Json:
        spec = {"nodeName": name_of(node or self.pick(*self.nodes)), "containers": [self.small_container()]}
        return self.add(make("Pod", f"pod-{len(self.pods) + 1}", spec=spec))

    def add_pods(self, least: int, most: int) -> list[Json]:
        return [self.add_pod() for _ in self.times(least, most)]

    def new_probes(self, count: int = PROBES_PER_CASE) -> Iterator[Json]:
        for _ in range(count):
            self.probes.append(
                make("Pod", f"probe-{len(self.probes) + 1}", spec={"containers": [self.small_container()]})
            )
            yield self.probes[-1]

    def label_workload(self, pod: Json, elsewhere: float) -> None:
        """Give the pod app and revision labels and, with probability `elsewhere`, another namespace."""
        labels_of(pod)["app"] = self.pick("web", *APPS)
        if self.chance(0.85):
            labels_of(pod)["revision"] = self.pick(*REVISIONS)
        if self.chance(elsewhere):
            name = pod["metadata"]["namespace"] = self.pick(*NAMESPACE_LABELS)
            self.add(make("Namespace", name, metadata={"name": name, "labels": NAMESPACE_LABELS[name]}))

    def vary_lifecycle(self, pod: Json, probability: float) -> None:
        """With the given probability, make a bound pod finished or terminating."""
        if not self.chance(probability):
            return
        if self.chance(0.5):
            pod["status"] = {"phase": self.pick("Succeeded", "Failed")}
        else:
            leave_terminating(pod)

    def vary_topology(self) -> None:
        """Add racks to most nodes and take the zone off a few."""
        for node in self.nodes:
            if self.chance(0.8):
                labels_of(node)[RACK] = self.pick("r1", "r2", "r3", "r4")
            if self.chance(0.12):
                del labels_of(node)[ZONE]

    def app_selector(self, app: str) -> Json:
        if self.chance(0.7):
            return {"matchLabels": {"app": app}}
        return {
            "matchExpressions": [
                self.pick(
                    expression("app", "In", sorted({app, self.pick(*APPS)})),
                    expression("app", "In", [app]),
                    expression("app", "NotIn", [self.pick(*APPS)]),
                    expression("app", "Exists"),
                )
            ]
        }
