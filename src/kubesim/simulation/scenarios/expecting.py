"""The `expect` step."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from kubesim.apiserver.selection import Selection
from kubesim.apiserver.store import Store
from kubesim.kube.objects import Object, condition_of, dig, is_terminating, labels_of
from kubesim.kube.resources import NODES, PODS
from kubesim.kube.selectors import parse_selector
from kubesim.simulation.reports import cell_text, duration_text
from kubesim.simulation.scenarios.census import is_waiting, occupies_node
from kubesim.simulation.scenarios.fields import Fields, count_in, seconds_in, selector_in, text_in
from kubesim.simulation.scenarios.stage import Cue
from kubesim.simulation.scenarios.tracker import Stay, Tracker


def _in_phase(phase: str) -> Callable[[Object], bool]:
    return lambda pod: pod["status"].get("phase") == phase and not is_terminating(pod)


_COUNTED: dict[str, Callable[[Object], bool]] = {
    "pods": lambda pod: True,
    "pending": is_waiting,
    "running": _in_phase("Running"),
    "ready": lambda pod: dig(condition_of(pod, "Ready"), "status") == "True" and not is_terminating(pod),
    "succeeded": _in_phase("Succeeded"),
    "failed": _in_phase("Failed"),
    "terminating": is_terminating,
}
_SO_FAR = ("preemptions", "longestWait")
_MEASURES = (*_COUNTED, "nodesUsed", *_SO_FAR)


class Bounds(NamedTuple):
    measure: str
    least: float
    most: float

    @classmethod
    def read(cls, fields: Fields, measure: str) -> Self:
        amount_in: Callable[[Any], float] = seconds_in if measure == "longestWait" else count_in
        if not isinstance(fields.given[measure], dict):
            amount = fields.need(measure, amount_in)
            return cls(measure, 0 if measure == "longestWait" else amount, amount)
        ends = fields.inner(measure, ("min", "max"))
        least, most = ends.get("min", amount_in, 0.0), ends.get("max", amount_in, math.inf)
        if not ends.given or least > most:
            raise ends.mistake("give min, max, or both with the smaller first")
        return cls(measure, least, most)

    def text(self, amount: float) -> str:
        return duration_text(amount) if self.measure == "longestWait" else cell_text(amount)

    def __str__(self) -> str:
        least = "" if self.least == self.most else f"{self.text(self.least)} to " if self.least else "at most "
        wanted = f"at least {self.text(self.least)}" if self.most == math.inf else least + self.text(self.most)
        return f"{self.measure}: {wanted}"


@dataclass(frozen=True)
class Expect:
    namespace: str
    selector: str
    node_selector: str
    bounds: tuple[Bounds, ...]

    FIELDS = ("namespace", "selector", "nodeSelector", *_MEASURES)

    @classmethod
    def read(cls, fields: Fields) -> Self:
        if not (bounds := tuple(Bounds.read(fields, key) for key in fields.given if key in _MEASURES)):
            raise fields.mistake(f"give at least one of {', '.join(_MEASURES)}")
        for measure in ("pending", *_SO_FAR):
            fields.choice("nodeSelector", measure, required=False)
        selectors = (fields.get(key, selector_in, "") for key in ("selector", "nodeSelector"))
        return cls(fields.get("namespace", text_in, ""), next(selectors), next(selectors), bounds)

    def perform(self, cue: Cue) -> str:
        if (tracker := cue.stage.tracker) is None:
            return ""
        registry, failures = cue.stage.registry, 0
        selection = Selection(registry.catalog[PODS], self.namespace, self.selector)
        pods = [record.obj for record in selection.candidates(registry.store) if selection.matches(record)]
        if self.node_selector:
            nodes = set(self._nodes(registry.store))
            pods = [pod for pod in pods if pod["spec"].get("nodeName") in nodes]
            if not nodes:
                cue.warn(f"no node matched {self.node_selector}")
        if not pods and not any(self._stays(tracker)):
            cue.warn("no pod matched this expectation, then or earlier")
        for bounds in self.bounds:
            found = self._measure(bounds.measure, pods, tracker)
            failures += not (met := bounds.least <= found <= bounds.most)
            result = {"step": cue.where, "at": tracker.elapsed, "expected": f"{self._scope}{bounds}"}
            cue.stage.expectations.append({**result, "found": bounds.text(found), "value": found, "met": met})
        return "expectation not met" if failures else "expectation met"

    @property
    def _scope(self) -> str:
        parts = (
            self.selector,
            self.namespace and f"in {self.namespace}",
            self.node_selector and f"on {self.node_selector}",
        )
        return f"({scope}) " if (scope := " ".join(filter(None, parts))) else ""

    def _nodes(self, store: Store) -> Iterator[str]:
        selector = parse_selector(self.node_selector)
        return (record.key[1] for record in store.records(NODES.name) if selector.matches(labels_of(record.obj)))

    def _stays(self, tracker: Tracker) -> Iterator[Stay]:
        """Of the pods that it covers, those that have gone included."""
        selector = parse_selector(self.selector)
        return (s for s in tracker.stays if self.namespace in ("", s.namespace) and selector.matches(s.labels))

    def _measure(self, measure: str, pods: list[Object], tracker: Tracker) -> float:
        match measure:
            case "nodesUsed":
                return len({pod["spec"]["nodeName"] for pod in pods if occupies_node(pod)})
            case "preemptions":
                return sum(stay.preempted for stay in self._stays(tracker))
            case "longestWait":
                return max(tracker.waits(self._stays(tracker)), default=0)
        return sum(map(_COUNTED[measure], pods))
