"""What a step acts on, and how it picks its objects."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from random import Random
from typing import Protocol, Self

from kubesim.apiserver.listing import list_order
from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.selection import Selection
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.scenarios.fields import Fields, count_in, selector_in, text_in
from kubesim.simulation.scenarios.tracker import Tracker
from kubesim.simulation.spellings import strategy_named

MANAGER = "kubesim-scenario"
# A rehearsal runs no controllers, so it cannot know whether objects of these kinds would be there.
MADE_BY_CONTROLLERS = (
    "Pod",
    "ReplicaSet",
    "ControllerRevision",
    "Job",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "ServiceAccount",
    "Event",
)

# Yields the seconds to wait before it goes on, and returns what it did.
Course = Generator[float, None, str]


@dataclass
class Stage:
    cluster: LocalCluster
    registry: Registry  # in a rehearsal, of a copy on which no component runs
    tracker: Tracker | None  # None in a rehearsal
    allow_extenders: bool
    named: frozenset[str]  # the objects that some step picks by name
    copies_made: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    expectations: list[Object] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    @property
    def is_rehearsal(self) -> bool:
        return self.tracker is None


@dataclass(frozen=True)
class Cue:
    """One step's turn."""

    stage: Stage
    where: str
    random: Random

    def warn(self, problem: str) -> None:
        self.stage.caveats.append(f"{self.where}: {problem}.")


class Action(Protocol):
    def perform(self, cue: Cue) -> Course | str:
        """What it did, if that took no time."""


@dataclass(frozen=True)
class Target:
    kind: str
    namespace: str
    name: str
    selector: str
    count: int | None  # so many of the matches, drawn at random

    NODE_FIELDS = ("name", "selector", "count")
    FIELDS = ("kind", "namespace", *NODE_FIELDS)

    @classmethod
    def read(cls, fields: Fields, kind: str = "") -> Self:
        fields.choice("name", "count", required=False)
        fields.choice("name", "selector", required="count" not in fields.given)
        return cls(
            kind or fields.need("kind", text_in),
            fields.get("namespace", text_in, "default"),
            fields.get("name", text_in, ""),
            fields.get("selector", selector_in, ""),
            fields.get("count", count_in, None),
        )

    def find(self, cue: Cue) -> tuple[Strategy, list[Record]]:
        registry = cue.stage.registry
        strategy = strategy_named(registry.catalog, self.kind)
        kind, namespace = strategy.resource.kind, self.namespace if strategy.resource.namespaced else ""
        if self.name:
            found = list(filter(None, [registry.store.get(strategy.storage, (namespace, self.name))]))
        else:
            selection = Selection(strategy, namespace, self.selector)
            found = sorted(filter(selection.matches, selection.candidates(registry.store)), key=list_order)
        if not found and not (cue.stage.is_rehearsal and kind in MADE_BY_CONTROLLERS):
            which = f" named {self.name}" if self.name else f" that matches {self.selector}" if self.selector else ""
            raise UserError(f"by then there is no {kind}{which}{f' in namespace {namespace}' if namespace else ''}")
        if self.count is not None and self.count > len(found):
            cue.warn(f"count is {self.count}, but there were only {len(found)} to pick from")
        elif self.count is not None:
            found = sorted(cue.random.sample(found, self.count), key=list_order)
        return strategy, found


def described(kind: str, names: list[str]) -> str:
    return f"{kind} {', '.join(names)}" if 1 <= len(names) <= 3 else f"{len(names):,} of kind {kind}"
