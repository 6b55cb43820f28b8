"""The one place where the framework calls a plugin, so that each call is timed and each failure has a name."""

from collections.abc import Callable
from time import perf_counter
from typing import ParamSpec, TypeVar

from kubesim.scheduler.explain.durations import Durations, Timing
from kubesim.scheduler.plugin import Plugin, Refusal, Remedy, Skip, Wait

P = ParamSpec("P")
T = TypeVar("T")

_TELLING = frozenset((Refusal, Remedy, Skip, Wait))


class AttemptError(Exception):
    """Fails one attempt, with the reason SchedulerError. The pod is tried again after a backoff."""


class Invoker:
    __slots__ = ("_note", "durations")

    def __init__(self, durations: Durations | None = None, note: Callable[[Timing], None] | None = None) -> None:
        self.durations = durations or Durations()
        self._note = note or self.durations.observe

    def logging_to(self, timings: list[Timing]) -> "Invoker":
        """For one attempt, whose timings reach `durations` together when it ends."""
        return Invoker(self.durations, timings.append)

    def call(self, point: str, plugin: Plugin, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        status, began = "Error", perf_counter()
        try:
            result = method(*args, **kwargs)
            status = _status_of(result) if type(result) in _TELLING else "Success"
            return result
        except AttemptError:
            raise
        except Exception as error:
            raise AttemptError(f'running {point} plugin "{plugin.name}": {type(error).__name__}: {error}') from error
        finally:
            self._note(((point, plugin.name, status), perf_counter() - began))


def _status_of(result: object) -> str:
    """By the names of kube-scheduler's status codes."""
    if isinstance(result, Skip):
        return "Skip"
    if isinstance(result, Refusal):
        return "Unschedulable" if result.resolvable else "UnschedulableAndUnresolvable"
    if isinstance(result, Remedy):
        return "Success" if result.nominated else "Unschedulable"
    return "Wait"
