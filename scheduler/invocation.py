"""The one place where the framework calls a plugin, so that each call is timed and each failure has a name."""

from collections.abc import Callable
from time import perf_counter
from typing import ParamSpec, TypeVar

from kubesim.scheduler.plugin import Plugin

P = ParamSpec("P")
T = TypeVar("T")


class AttemptError(Exception):
    """Fails one attempt, with the reason SchedulerError. The pod is tried again after a backoff."""


class Invoker:
    def __init__(self) -> None:
        self.timings: dict[tuple[str, str], list[float]] = {}  # calls and seconds, by plugin and extension point

    def call(self, point: str, plugin: Plugin, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        began = perf_counter()
        try:
            return method(*args, **kwargs)
        except AttemptError:
            raise
        except Exception as error:
            raise AttemptError(f'running {point} plugin "{plugin.name}": {type(error).__name__}: {error}') from error
        finally:
            timing = self.timings.setdefault((plugin.name, point), [0, 0])
            timing[0] += 1
            timing[1] += perf_counter() - began
