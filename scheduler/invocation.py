"""The one place where the framework calls a plugin, so that each call is timed and each failure has a name."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar, TypeVarTuple

from kubesim.scheduler.explain.durations import Timing
from kubesim.scheduler.plugin import SKIP, Plugin, Refusal, Remedy, Skip, Wait

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

_TELLING = frozenset((Refusal, Remedy, Skip, Wait))


class AttemptError(Exception):
    """Fails one attempt, with the reason SchedulerError. The pod is tried again after a backoff."""


class Invoker:
    __slots__ = ("_note",)

    def __init__(self, note: Callable[[Timing], None]) -> None:
        self._note = note

    def call(self, point: str, plugin: Plugin, method: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        began = perf_counter()
        try:
            result = method(*arguments)
        except Exception as error:
            self._note(((point, plugin.name, "Error"), perf_counter() - began))
            if isinstance(error, AttemptError):
                raise
            raise AttemptError(f'running {point} plugin "{plugin.name}": {type(error).__name__}: {error}') from error
        status = _status_of(result) if type(result) in _TELLING else "Success"
        self._note(((point, plugin.name, status), perf_counter() - began))
        return result


def _status_of(result: object) -> str:
    """By the names of kube-scheduler's status codes."""
    if result is SKIP:
        return "Skip"
    if isinstance(result, Refusal):
        return "Unschedulable" if result.resolvable else "UnschedulableAndUnresolvable"
    if isinstance(result, Remedy):
        return "Success" if result.nominated else "Unschedulable"
    return "Wait"
