"""The steps that change what is there: objects, nodes and the scheduler's configuration."""

from dataclasses import dataclass
from typing import Any, Self

from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.apiserver.strategy import Strategy
from kubesim.kube import writes
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import NAMESPACES, NODES, PODS
from kubesim.kube.wording import counted
from kubesim.scheduler.config.text import read_configuration_file
from kubesim.simulation.configuration import store_configuration
from kubesim.simulation.draining import RETRY_SECONDS, Drain
from kubesim.simulation.reports import duration_text
from kubesim.simulation.scenarios.creating import replicas_in
from kubesim.simulation.scenarios.fields import MAX_OBJECTS, Fields, count_in, list_in, mapping_in, one_of, seconds_in
from kubesim.simulation.scenarios.stage import MANAGER, Course, Cue, Target, described
from kubesim.simulation.settings import SCHEDULER

DRAIN_TIMEOUT_SECONDS = 3600.0
_PATCH_TYPES = {"strategic": writes.STRATEGIC_PATCH, "merge": writes.MERGE_PATCH, "json": writes.JSON_PATCH}


def _names(strategy: Strategy, records: list[Record]) -> str:
    return described(strategy.resource.kind, [record.key[1] for record in records])


@dataclass(frozen=True)
class Patch:
    """Also the steps that are a patch by another name."""

    target: Target
    body: Any
    outcome: str = "patched {}"
    patch_type: str = ""  # strategic where the kind allows it, or else merge
    subresource: str = ""

    @classmethod
    def read(cls, fields: Fields) -> Self:
        form = fields.get("type", one_of(*_PATCH_TYPES), "")
        body = fields.need("patch", list_in) if form == "json" else fields.need("patch", mapping_in)
        if replicas_in(body) > MAX_OBJECTS:
            raise fields.mistake(f"patch: it asks for more than {MAX_OBJECTS:,} pods")
        subresource = fields.get("subresource", one_of("status", "resize"), "")
        return cls(Target.read(fields), body, patch_type=_PATCH_TYPES.get(form, ""), subresource=subresource)

    @classmethod
    def scaling(cls, fields: Fields) -> Self:
        replicas = fields.need("replicas", count_in)
        body = {"spec": {"replicas": replicas}}
        return cls(Target.read(fields), body, f"scaled {{}} to {replicas:,}", writes.MERGE_PATCH, "scale")

    @classmethod
    def cordoning(cls, fields: Fields, closed: bool) -> Self:
        body = {"spec": {"unschedulable": closed or None}}
        return cls(Target.read(fields, NODES.kind), body, "cordoned {}" if closed else "uncordoned {}")

    @classmethod
    def failing(cls, fields: Fields) -> Self:
        if fields.get("as", one_of("unreachable", "notReady"), "unreachable") == "notReady":
            return cls._readiness(fields, "False", "KubeletNotReady", "failed {}")
        return cls._readiness(fields, "Unknown", "NodeStatusUnknown", "failed {}")

    @classmethod
    def recovering(cls, fields: Fields) -> Self:
        return cls._readiness(fields, "True", "KubeletReady", "recovered {}")

    @classmethod
    def _readiness(cls, fields: Fields, status: str, reason: str, outcome: str) -> Self:
        body = {"status": {"conditions": [{"type": "Ready", "status": status, "reason": reason, "message": None}]}}
        return cls(Target.read(fields, NODES.kind), body, outcome, subresource="status")

    def perform(self, cue: Cue) -> str:
        strategy, records = self.target.find(cue)
        if self.subresource not in strategy.discovery:
            raise UserError(f"a {strategy.resource.kind} has no {self.subresource} to change")
        if not self.subresource and "status" in strategy.discovery and dig(self.body, "status") is not None:
            raise UserError(f"the status of a {strategy.resource.kind} changes only with `subresource: status`")
        form = self.patch_type or (writes.STRATEGIC_PATCH if strategy.is_builtin else writes.MERGE_PATCH)
        # Without its controllers an object lacks a status, and what else a JSON patch's path may lead through.
        untestable = cue.stage.is_rehearsal and form == writes.JSON_PATCH
        for record in [] if untestable else records:
            request = Request("patch", strategy, *record.key, self.body, self.subresource, form, MANAGER)
            request.field_validation = "Strict"
            cue.stage.registry.handle(request)
        return self.outcome.format(_names(strategy, records))


@dataclass(frozen=True)
class Delete:
    target: Target

    def perform(self, cue: Cue) -> str:
        registry = cue.stage.registry
        strategy, records = self.target.find(cue)
        for record in records:
            request = Request("delete", strategy, *record.key, {"propagationPolicy": "Background"}, manager=MANAGER)
            registry.handle(request)
            if cue.stage.is_rehearsal and (held := registry.find(request)):  # No controller is there to finish it.
                with registry.store.transaction():
                    registry.remove(request, held)
                    for storage in registry.store.storages() if strategy.resource == NAMESPACES else ():
                        for content in list(registry.store.records(storage, held.key[1])):
                            registry.store.remove(storage, content)
        return f"deleted {_names(strategy, records)}"


@dataclass(frozen=True)
class DrainNodes:
    target: Target
    timeout: float

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(Target.read(fields, NODES.kind), fields.get("timeout", seconds_in, DRAIN_TIMEOUT_SECONDS))

    def perform(self, cue: Cue) -> Course:
        strategy, records = self.target.find(cue)
        nodes, waited = _names(strategy, records), 0
        drain = Drain(cue.stage.registry, [record.obj for record in records])
        drain.evict()
        while drain.refused and waited + RETRY_SECONDS <= self.timeout and not cue.stage.is_rehearsal:
            yield RETRY_SECONDS
            waited += RETRY_SECONDS
            drain.evict()
        if drain.refused and any(
            b'"readinessGates"' in pod.json for pod in cue.stage.registry.store.records(PODS.name)
        ):
            cue.warn("no controller here opens a new pod's readinessGates, so a real drain may get further")
        for key, why in drain.refused.items():
            left = f"{counted(len(drain.refused), 'pod')} left, such as {'/'.join(key)}: {why.rstrip('.')}"
            cue.warn(outcome := f"gave up draining {nodes} after {duration_text(waited)}, with {left}")
            return outcome
        return f"drained {nodes}" + (f" in {duration_text(waited)}" if waited else "")


@dataclass(frozen=True)
class Configure:
    configuration: Object

    @classmethod
    def read(cls, fields: Fields) -> Self:
        if fields.choice("object", "file") == "object":
            return cls(fields.need("object", mapping_in))
        return cls(fields.need("file", lambda value: read_configuration_file(fields.path(value))[0]))

    def perform(self, cue: Cue) -> str:
        if self.configuration.get("extenders") and not cue.stage.allow_extenders:
            raise UserError("the configuration has extenders, which are called only with --allow-extenders")
        checked = cue.stage.cluster.ask(SCHEDULER, "check-configuration", {"configuration": self.configuration})
        store_configuration(cue.stage.registry.store, checked["configuration"])
        for warning in checked["warnings"]:
            cue.warn(warning)
        return "changed the scheduler's configuration"
