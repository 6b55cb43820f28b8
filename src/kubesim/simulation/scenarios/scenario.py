"""Reads a document of kind Scenario."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kubesim.kube.objects import dig
from kubesim.simulation.reports import duration_text
from kubesim.simulation.scenarios.changing import Configure, Delete, DrainNodes, Patch
from kubesim.simulation.scenarios.creating import Create
from kubesim.simulation.scenarios.expecting import Expect
from kubesim.simulation.scenarios.fields import MAX_DAYS, MAX_OBJECTS, Fields, list_in, one_of, seconds_in, text_in
from kubesim.simulation.scenarios.stage import Action, Target
from kubesim.simulation.sources.items import Item
from kubesim.simulation.spellings import DAY

API_VERSION, KIND = "kubesim.io/v1", "Scenario"
MAX_STEPS = 10_000

# Each action's fields, and its reader.
_ACTIONS: dict[str, tuple[Collection[str], Callable[[Fields], Action]]] = {
    "create": (Create.FIELDS, Create.read),
    "patch": ((*Target.FIELDS, "patch", "type", "subresource"), Patch.read),
    "scale": ((*Target.FIELDS, "replicas"), Patch.scaling),
    "delete": (Target.FIELDS, lambda fields: Delete(Target.read(fields))),
    "drain": ((*Target.NODE_FIELDS, "timeout"), DrainNodes.read),
    "cordon": (Target.NODE_FIELDS, partial(Patch.cordoning, closed=True)),
    "uncordon": (Target.NODE_FIELDS, partial(Patch.cordoning, closed=False)),
    "fail": ((*Target.NODE_FIELDS, "as"), Patch.failing),
    "recover": (Target.NODE_FIELDS, Patch.recovering),
    "configure": (("object", "file"), Configure.read),
    "expect": (Expect.FIELDS, Expect.read),
}


@dataclass(frozen=True)
class Step:
    origin: str  # of its scenario
    label: str  # "step 3"
    at: float
    action: Action

    @property
    def where(self) -> str:
        return f"{self.origin}: {self.label}"


@dataclass(frozen=True)
class Scenario:
    steps: tuple[Step, ...]
    duration: float  # the clock runs at least this long
    closing: tuple[Step, ...]  # expectations of the settled end


def is_scenario(item: Item) -> bool:
    """Or meant as one: skipping it would pass its expectations. Other projects have a kind of this name too."""
    group = item.obj["apiVersion"].rpartition("/")[0]
    if item.obj["kind"].lower() == KIND.lower():
        return group == "" or "kubesim" in group
    return "kubesim" in group and any(dig(item.obj, "spec", key) for key in ("steps", "expect"))


def read_scenario(item: Item) -> Scenario:
    """Raises UserError, naming the file, the step and the field."""
    folder = Path(item.origin.rpartition(":")[0]).parent
    document = Fields(item.obj, item.origin, folder, ("apiVersion", "kind", "metadata", "spec"))
    document.need("apiVersion", one_of(API_VERSION))
    document.need("kind", one_of(KIND))
    spec = document.inner("spec", ("steps", "duration", "expect"))
    steps: list[Step] = []
    size = 0.0
    for number, value in enumerate(spec.get("steps", _entries_in, list[Any]()), 1):
        fields = Fields(value, f"{item.origin}: step {number}", folder, ("name", "at", "after", *_ACTIONS))
        name = fields.get("name", text_in, "")
        at, action = _time_of(fields, steps[-1].at if steps else 0), _action_of(fields)
        lasts = action.arrivals.expected * action.arrivals.gap if isinstance(action, Create) else 0
        size += action.size if isinstance(action, Create) else 0
        if size > MAX_OBJECTS:
            raise fields.mistake(f"the scenario would create more than {MAX_OBJECTS:,} objects")
        if at + lasts > MAX_DAYS * DAY:
            raise fields.mistake(f"the scenario would last more than {MAX_DAYS} days")
        steps.append(Step(item.origin, f"step {number}" + (f" ({name})" if name else ""), at, action))
    closing = []
    for number, value in enumerate(spec.get("expect", _entries_in, []), 1):
        label = f"closing expectation {number}"
        fields = Fields(value, f"{item.origin}: {label}", folder, Expect.FIELDS)
        closing.append(Step(item.origin, label, 0, Expect.read(fields)))
    return Scenario(tuple(steps), spec.get("duration", seconds_in, 0.0), tuple(closing))


def _entries_in(value: Any) -> list[Any]:
    if len(entries := list_in(value)) > MAX_STEPS:
        raise ValueError(f"there are more than {MAX_STEPS:,}")
    return entries


def _time_of(fields: Fields, previous: float) -> float:
    fields.choice("at", "after", required=False)
    at = fields.get("at", seconds_in, previous + fields.get("after", seconds_in, 0.0))
    if at < previous:
        raise fields.mistake(f"at: {duration_text(at)} is before the step above, at {duration_text(previous)}")
    return at


def _action_of(fields: Fields) -> Action:
    known, reader = _ACTIONS[name := fields.choice(*_ACTIONS)]
    return reader(fields.inner(name, known))
