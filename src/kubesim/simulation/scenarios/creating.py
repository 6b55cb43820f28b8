"""The `create` step: objects, in numbered copies, all at once or arriving over time."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count as numbers
from random import Random
from typing import Any, Self

from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy
from kubesim.controllers.kubelet.lifetime import RUN_FOR
from kubesim.kube.errors import ApiError
from kubesim.kube.names import HOSTNAME
from kubesim.kube.objects import Object, deep_copy, dig
from kubesim.simulation.importing.manifests import (
    admission_order,
    as_manifest,
    ensure_namespace,
    namespace_for,
    strategy_of,
)
from kubesim.simulation.scenarios.fields import Fields, count_in, mapping_in, seconds_in, shown
from kubesim.simulation.scenarios.stage import MADE_BY_CONTROLLERS, MANAGER, Course, Cue, Stage
from kubesim.simulation.sources.files import read_paths
from kubesim.simulation.sources.items import NOTE_KIND

REHEARSED_COPIES = 100


@dataclass(frozen=True)
class Arrivals:
    count: int | None  # None if `span` alone ends them
    span: float
    gap: float  # between two, or the mean of that
    at_random: bool

    @classmethod
    def read(cls, fields: Fields) -> Self:
        pace = fields.choice("rate", "every", required="for" in fields.given)
        if pace and not fields.given.keys() & {"count", "for"}:
            raise fields.mistake(f"{pace} needs count or for, to say when the arrivals end")
        gap = fields.need(pace, _gap_of_rate if pace == "rate" else seconds_in) if pace else 0
        if pace and not gap:
            raise fields.mistake("every: it must be longer than 0s")
        count = fields.get("count", count_in, None if pace else 1)
        return cls(count, fields.get("for", seconds_in, math.inf), gap, pace == "rate")

    @property
    def expected(self) -> float:
        return min(math.inf if self.count is None else self.count, self.span / self.gap if self.gap else math.inf)

    def waits(self, random: Random) -> Iterator[float]:
        """Before each arrival."""
        exact = reached = 0.0
        for number in numbers() if self.count is None else range(self.count):
            exact = exact + random.expovariate(1 / self.gap) if self.at_random else number * self.gap
            if exact >= self.span:
                return
            yield round(exact, 3) - reached
            reached = round(exact, 3)


@dataclass(frozen=True)
class Create:
    objects: tuple[Object, ...]
    arrivals: Arrivals
    numbered: bool
    labels: dict[str, list[str]]  # each key's values are dealt to the copies in turn
    run_for: tuple[float, float] | None

    FIELDS = ("object", "file", "count", "rate", "every", "for", "labels", "runFor")

    @classmethod
    def read(cls, fields: Fields) -> Self:
        if fields.choice("object", "file") == "object":
            objects = [fields.need("object", _manifest_in)]
        else:
            objects = fields.need("file", lambda value: _manifests_at(str(fields.path(value))))
        run_for = fields.get("runFor", _range_in, None)
        if run_for and not any(each["kind"] in ("Pod", "Job") for each in objects):
            raise fields.mistake("runFor: it applies only to a Pod or a Job")
        numbered = bool(fields.given.keys() & {"count", "for"})
        return cls(tuple(objects), Arrivals.read(fields), numbered, fields.get("labels", _dealt_in, {}), run_for)

    @property
    def size(self) -> float:
        """How many objects it is expected to make, with the pods of workloads."""
        return self.arrivals.expected * sum(max(1, replicas_in(each)) for each in self.objects)

    def perform(self, cue: Cue) -> Course:
        stage, made, refusals = cue.stage, Counter[str](), []
        for number, wait in enumerate(self.arrivals.waits(cue.random)):
            if wait:
                yield wait
            seconds = round(cue.random.uniform(*self.run_for), 3) if self.run_for else None
            for template in self.objects:
                strategy = strategy_of(stage.registry, template)
                namespace = namespace_for(strategy, template)
                name = self._name(stage, strategy, namespace, template)
                if stage.is_rehearsal and number >= REHEARSED_COPIES and name not in stage.named:
                    continue
                if refusal := _create(stage, strategy, namespace, self._copy(template, name, number, seconds)):
                    refusals.append(refusal)
                else:
                    made[template["kind"]] += 1
        if refusals:
            cue.warn(f"a quota refused {len(refusals):,} of its objects, the first with: {refusals[0]}")
        return "created " + (", ".join(f"{count:,} of kind {kind}" for kind, count in made.items()) or "nothing")

    def _name(self, stage: Stage, strategy: Strategy, namespace: str, template: Object) -> str:
        """Numbers go on from those of earlier steps, and pass over the names that are taken."""
        stem: str = template["metadata"].get("name") or ""
        while stem and self.numbered:
            stage.copies_made[family := (strategy.storage, namespace, stem)] += 1
            name = f"{stem}-{stage.copies_made[family]}"
            if not stage.registry.store.get(strategy.storage, (namespace, name)):
                return name
        return stem

    def _copy(self, template: Object, name: str, number: int, run_for: float | None) -> Object:
        obj = deep_copy(template)
        labels = {key: values[number % len(values)] for key, values in self.labels.items()}
        if name:
            obj["metadata"]["name"] = name
        if name and obj["kind"] == "Node" and (self.numbered or not dig(obj, "metadata", "labels", HOSTNAME)):
            labels[HOSTNAME] = name
        if labels:
            _part(obj, "metadata", "labels").update(labels)
        if run_for is not None and obj["kind"] in ("Pod", "Job"):
            pod = obj if obj["kind"] == "Pod" else _part(obj, "spec", "template")
            _part(pod, "metadata", "annotations")[RUN_FOR] = f"{run_for:.3f}s"
            _part(pod, "spec").setdefault("restartPolicy", "Never")
        return obj


def replicas_in(obj: Any) -> int:
    counts = (dig(obj, "spec", field) for field in ("replicas", "parallelism", "completions"))
    return max((each for each in counts if type(each) is int), default=0)


def _create(stage: Stage, strategy: Strategy, namespace: str, obj: Object) -> str:
    """A quota's refusal is a result of the run, and is returned. Any other is a mistake."""
    ensure_namespace(stage.registry, namespace)
    try:
        stage.registry.handle(
            Request("create", strategy, namespace, "", obj, manager=MANAGER, field_validation="Strict")
        )
    except ApiError as error:
        if error.code == 403 and " quota: " in error.message:
            return error.message
        may_have_gone = stage.is_rehearsal and error.reason == "AlreadyExists" and obj["kind"] in MADE_BY_CONTROLLERS
        if not may_have_gone:
            raise
    return ""


def _part(obj: Object, *path: str) -> Object:
    for key in path:
        if not isinstance(obj.get(key) or {}, dict):
            raise ApiError.bad_request(f"{'.'.join(path)}: expected a mapping at {key}")
        obj[key] = obj.get(key) or {}
        obj = obj[key]
    return obj


def _manifest_in(value: Any) -> Object:
    obj = mapping_in(value)
    for key in ("apiVersion", "kind"):
        if not (obj.get(key) and isinstance(obj[key], str)):
            raise ValueError(f"it has no {key}")
    if not isinstance(dig(obj, "metadata", "name") or dig(obj, "metadata", "generateName"), str):
        raise ValueError("it has no metadata.name")
    try:
        return deep_copy(as_manifest(obj))
    except TypeError as error:
        raise ValueError(str(error)) from None


def _manifests_at(path: str) -> list[Object]:
    if not (objects := [_manifest_in(item.obj) for item in read_paths([path]) if item.obj["kind"] != NOTE_KIND]):
        raise ValueError(f"{path} holds no objects")
    return sorted(objects, key=lambda obj: admission_order(obj["kind"]))


def _gap_of_rate(value: Any) -> float:
    amount, _, period = str(value).replace(" ", "").partition("/")
    try:
        gap = seconds_in(period if period[:1].isdigit() else f"1{period}") / float(amount)
    except (ValueError, ZeroDivisionError):
        gap = math.nan
    if not 1e-9 < gap < math.inf:
        raise ValueError(f"{shown(value)} is not a rate such as 10/s, 2.5/m or 100/h")
    return gap


def _range_in(value: Any) -> tuple[float, float]:
    ends = [seconds_in(each) for each in (value if isinstance(value, list) else [value, value])]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError("give a duration, or the shortest and the longest, as in [5m, 1h]")
    return ends[0], ends[1]


def _dealt_in(value: Any) -> dict[str, list[str]]:
    dealt = {key: each if isinstance(each, list) else [each] for key, each in mapping_in(value).items()}
    for key, values in dealt.items():
        if not 1 <= len(values) <= REHEARSED_COPIES or not all(isinstance(each, str) for each in values):
            raise ValueError(f"{key} needs from 1 to {REHEARSED_COPIES} values, all of them text")
    return dealt
