"""The binding cycle: Reserve, Permit, PreBind, Bind and PostBind. Each wait is a record here, not a coroutine."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from kubesim.kube import writes
from kubesim.kube.clock import Clock
from kubesim.kube.component import Client
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import PODS
from kubesim.kube.timers import Timers
from kubesim.kube.writes import Write
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.extenders.rounds import Advice, ask_to_bind
from kubesim.scheduler.invocation import AttemptError
from kubesim.scheduler.plugin import SKIP, Plugin, Refusal, Wait

log = logging.getLogger(__name__)

MAX_PERMIT_SECONDS = 15 * 60


@dataclass(slots=True, eq=False)
class Binding:
    cycle: Cycle
    point: str = "reserve"
    awaited: dict[str, Wait] = field(default_factory=dict)  # by plugin, until it allows the pod
    pre_binds_run: int = 0
    verdict: tuple[str, str] | None = None  # a plugin, and why it rejected the pod; no plugin if it was withdrawn

    @property
    def waits_at_permit(self) -> bool:
        return self.point == "permit" and bool(self.awaited) and not self.verdict


class Binder:
    """A pod takes room on its node from `start` until it is bound, or until the binding is given up."""

    def __init__(
        self,
        client: Client,
        clock: Clock,
        annotate: Callable[[Cycle, Write], Write],
        finished: Callable[[Cycle, bool], None],  # also told whether the binding was withdrawn
    ) -> None:
        self._client, self._clock = client, clock
        self._annotate, self._finished = annotate, finished
        self._bindings: dict[str, Binding] = {}
        self._stirred: dict[Binding, None] = {}  # allowed or rejected since the last `work`
        self._timeouts: Timers[tuple[Binding, str]] = Timers()

    def __contains__(self, uid: str) -> bool:
        return uid in self._bindings

    def waiting(self) -> Iterator[Cycle]:
        return (each.cycle for each in list(self._bindings.values()) if each.waits_at_permit)

    def waits_at_permit(self, uid: str) -> bool:
        return uid in self._bindings and self._bindings[uid].waits_at_permit

    def start(self, cycle: Cycle) -> None:
        binding = self._bindings[cycle.pod.uid] = Binding(cycle)
        cycle.table.placed.add(cycle.pod, cycle.attempt.node)
        self._advance(binding)

    def allow(self, uid: str, plugin: str) -> None:
        if (binding := self._bindings.get(uid)) and plugin in binding.awaited:
            self._stop_waiting(binding, plugin)
            binding.cycle.attempt.note(binding.point, plugin, "wait" if binding.point == "permit" else "success")
            self._stirred[binding] = None

    def reject(self, uid: str, plugin: str, message: str) -> bool:
        """False if it is too late: the pod is not waiting."""
        if not (binding := self._bindings.get(uid)) or binding.point == "bind":
            return False
        binding.verdict = binding.verdict or (plugin, message)
        self._stirred[binding] = None
        return True

    def withdraw(self, uid: str, why: str) -> None:
        """Gives up a binding that has not been sent yet, through no fault of the pod."""
        self.reject(uid, "", why)

    def work(self) -> bool:
        for binding, plugin in self._timeouts.pop_due(self._clock.now()):
            seconds = binding.cycle.attempt.permit_timeouts.get(plugin)
            waited = "timed out" if seconds is None else f"rejected due to timeout after waiting {seconds:g}s"
            self.reject(
                binding.cycle.pod.uid, plugin, binding.awaited[plugin].message or f"{waited} at plugin {plugin}"
            )
        if not self._stirred:
            return False
        stirred, self._stirred = self._stirred, {}
        for binding in stirred:
            if self._bindings.get(binding.cycle.pod.uid) is binding and binding.point != "bind":
                self._advance(binding)
        return True

    def wake_at(self) -> float | None:
        return self._timeouts.next_at()

    def waiting_for(self) -> str | None:
        return next((f"pod {each.cycle.pod} waits on {plugin}" for each, plugin in self._timeouts.finishing), None)

    def _advance(self, binding: Binding) -> None:
        """Goes on until the pod must wait, is refused, or has had its binding sent."""
        cycle = binding.cycle
        try:
            if cycle.foresight.binding is not None:
                cycle.attempt.steps.update(cycle.foresight.binding)
                return self._bind(binding)
            if binding.point == "reserve":
                self._run_all(binding, "reserve", "Reserve", cycle.profile.at["reserve"])
                self._run_all(binding, "permit", "Permit", cycle.profile.at["permit"])
            for plugin in cycle.profile.at["preBind"][binding.pre_binds_run :]:
                if binding.awaited or binding.verdict:
                    break
                binding.pre_binds_run += 1
                self._run_all(binding, "preBind", "PreBind", [plugin])
            if not binding.verdict:
                return None if binding.awaited else self._bind(binding)
            self._record_verdict(binding, *binding.verdict)
        except AttemptError as error:
            cycle.attempt.fail(str(error))
        self._finish(binding)

    def _run_all(self, binding: Binding, point: str, title: str, plugins: list[Plugin]) -> None:
        cycle, attempt = binding.cycle, binding.cycle.attempt
        for plugin in plugins:
            if binding.verdict:
                return
            binding.point = point
            method = plugin.reserve if point == "reserve" else plugin.permit if point == "permit" else plugin.pre_bind
            result = cycle.call(title, plugin, method, cycle, attempt.node)
            attempt.note(point, plugin.name, "wait" if isinstance(result, Wait) else "success")
            if isinstance(result, Refusal):
                binding.verdict = plugin.name, result.message
            elif isinstance(result, Wait):
                binding.awaited[plugin.name] = result
                seconds = result.seconds
                if point == "permit":
                    seconds = attempt.permit_timeouts[plugin.name] = min(seconds, MAX_PERMIT_SECONDS)
                self._timeouts.set((binding, plugin.name), self._clock.now() + seconds, finishing=result.finishing)

    @staticmethod
    def _record_verdict(binding: Binding, plugin: str, message: str) -> None:
        attempt = binding.cycle.attempt
        if not plugin:
            return attempt.fail(message)
        attempt.note(binding.point, plugin, message)
        if binding.point == "preBind":
            attempt.fail(f'running PreBind plugin "{plugin}": {message}')
        else:
            attempt.reject(f"0/1 nodes are available: 1 {message}.", (plugin,))

    def _bind(self, binding: Binding) -> None:
        cycle, binding.point = binding.cycle, "bind"
        for extender in cycle.profile.extenders:
            if extender.handles("bind", cycle.pod.obj):
                call = partial(ask_to_bind, extender, cycle.pod.obj, cycle.attempt.node)
                return self._client.offload(call, partial(self._extender_answered, binding))
        self._run_bind_plugins(binding)

    def _extender_answered(self, binding: Binding, advice: Advice) -> None:
        cycle, attempt = binding.cycle, binding.cycle.attempt
        attempt.extender_replies.update(advice.replies)
        try:
            if advice.error:
                raise AttemptError(advice.error)
            if not advice.bound_by:
                return self._run_bind_plugins(binding)
            attempt.note("bind", advice.bound_by, "success")
            # The extender wrote the Binding, so the annotations that ours would have carried need a write of their own.
            metadata = self._annotate(cycle, writes.bind(cycle.pod.obj, attempt.node)).body["metadata"]
            if annotations := metadata.get("annotations"):
                self._client.send(writes.patch(PODS, cycle.pod.obj, {"metadata": {"annotations": annotations}}))
        except AttemptError as error:
            attempt.fail(str(error))
        self._finish(binding)

    def _run_bind_plugins(self, binding: Binding) -> None:
        cycle = binding.cycle
        for plugin in cycle.profile.at["bind"]:
            write = cycle.call("Bind", plugin, plugin.bind, cycle, cycle.attempt.node)
            if write is not SKIP:
                cycle.attempt.note("bind", plugin.name, "success")
                return self._client.send(self._annotate(cycle, write), partial(self._bound, binding, plugin.name))
        raise AttemptError("every Bind plugin skipped the pod")

    def _bound(self, binding: Binding, plugin: str, error: ApiError | None) -> None:
        if error:
            binding.cycle.attempt.note("bind", plugin, error.message)
            binding.cycle.attempt.fail(f'running Bind plugin "{plugin}": {error.message}')
        self._finish(binding)

    def _finish(self, binding: Binding) -> None:
        cycle = binding.cycle
        del self._bindings[cycle.pod.uid]
        for name in list(binding.awaited):
            self._stop_waiting(binding, name)
        failed = bool(cycle.attempt.reason)
        for plugin in reversed(cycle.profile.at["reserve"]) if failed else cycle.profile.at["postBind"]:
            title, method = ("Unreserve", plugin.unreserve) if failed else ("PostBind", plugin.post_bind)
            try:
                cycle.call(title, plugin, method, cycle, cycle.attempt.node)
            except AttemptError as error:  # The outcome is already decided.
                log.warning("pod %s: %s", cycle.pod, error)
        self._finished(cycle, binding.verdict is not None and not binding.verdict[0])

    def _stop_waiting(self, binding: Binding, plugin: str) -> None:
        del binding.awaited[plugin]
        self._timeouts.cancel((binding, plugin))
