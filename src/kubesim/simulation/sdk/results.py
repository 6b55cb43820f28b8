"""What the SDK returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from kubesim.kube.objects import EMPTY, Object, condition_of, deep_copy, key_of, labels_of
from kubesim.simulation.explanation import MAX_LIMIT
from kubesim.simulation.explanation.traces import annotated_tables


@dataclass(frozen=True)
class Score:
    raw: int | None
    normalized: int | None  # from 0 to 100; the annotations do not hold it
    weighted: int


@dataclass(frozen=True)
class Failure:
    plugin: str
    reason: str  # Kubernetes' wording
    detail: str | None  # which taint, how much is short


@dataclass(frozen=True)
class NodeResult:
    name: str
    feasible: bool
    rank: int | None
    total: int | None
    scores: Mapping[str, Score]  # by plugin
    failures: tuple[Failure, ...]

    @classmethod
    def _of(cls, node: Object) -> Self:
        scores = {plugin: Score(s["raw"], s["normalized"], s["weighted"]) for plugin, s in node["scores"].items()}
        failures = tuple(Failure(each["plugin"], each["reason"], each["detail"]) for each in node["failures"])
        return cls(node["name"], node["verdict"] == "feasible", node["rank"], node["total"], scores, failures)

    @classmethod
    def from_annotations(cls, pod: Mapping[str, Any]) -> dict[str, Self]:
        """By node, best first, from the result annotations of kubesim or of kube-scheduler-simulator."""
        tables = annotated_tables({"spec": {}, **pod}, "", MAX_LIMIT)
        return {node["name"]: cls._of(node) for node in tables.get("nodes", ())}


@dataclass(frozen=True)
class Suggestion:
    text: str
    node: str | None  # where the pod would then fit
    steps: tuple[Object, ...] = field(repr=False)


@dataclass(frozen=True)
class Explanation:
    summary: str
    node: str | None
    message: str | None  # of the PodScheduled condition
    nodes: Mapping[str, NodeResult] = field(repr=False)  # the best first, then the nearest misses
    suggestions: tuple[Suggestion, ...]
    caveats: tuple[str, ...]
    json: Object = field(repr=False)  # all of it, as `kubesim explain -o json` prints it

    @classmethod
    def _of(cls, json: Object) -> Self:
        nodes = {each["name"]: NodeResult._of(each) for each in (*json["nodes"], json["focus"]) if each}
        suggestions = tuple(
            Suggestion(each["text"], each["node"], tuple(each["steps"])) for each in json["suggestions"]
        )
        return cls(json["summary"], json["node"], json["message"], nodes, suggestions, tuple(json["caveats"]), json)

    def __str__(self) -> str:
        return "\n".join([self.summary, *(f"- {each.text}" for each in self.suggestions), *self.caveats])


@dataclass(frozen=True)
class Pod:
    """A pod as it was when it was read."""

    namespace: str
    name: str
    node: str | None
    phase: str
    message: str | None  # why it has no node
    labels: Mapping[str, str] = field(repr=False, hash=False)
    _stored: Object = field(repr=False, compare=False)

    @classmethod
    def _of(cls, pod: Object) -> Self:
        node = pod["spec"].get("nodeName")
        message = None if node else (condition_of(pod, "PodScheduled") or EMPTY).get("message")
        return cls(*key_of(pod), node, pod["status"].get("phase", "Pending"), message, dict(labels_of(pod)), pod)

    @property
    def obj(self) -> Object:
        """A copy of the whole object."""
        return deep_copy(self._stored)

    @property
    def results(self) -> dict[str, NodeResult]:
        """What its result annotations say; nothing if it has none."""
        return NodeResult.from_annotations(self._stored)
