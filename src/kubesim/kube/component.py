"""The seam: all that the scheduler and the controllers know of the world, and all that a wiring knows of them.

A component does no I/O and never waits. A wiring feeds it changes, calls `work`, and carries its writes, either over
HTTP (`kubesim.kube.wiring`) or by direct calls in virtual time (`kubesim.simulation.local`).
"""

from collections.abc import Callable
from typing import Protocol, TypeVar

from kubesim.kube.clock import Clock
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.kube.resources import Resource
from kubesim.kube.writes import Write

T = TypeVar("T")
Done = Callable[[ApiError | None], None]


class Client(Protocol):
    """No method calls back before it has returned."""

    def watch(self, resource: Resource) -> None:
        """Have every object of this resource observed. `work` is not called until the existing ones have been.

        A resource that is not served yet counts as empty.
        """

    def send(self, write: Write, done: Done | None = None) -> None:
        """Writes to one object land in order. `done` runs after the write's effect has been observed."""

    def offload(self, call: Callable[[], T], done: Callable[[T], None]) -> None:
        """Run a blocking call, which must not raise or touch the component, such as a request to an extender."""


class Component(Protocol):
    def observe(self, resource: Resource, obj: Object, deleted: bool) -> None:
        """Take note of an object's newest version, or of its last one."""

    def work(self) -> bool:
        """Do a short stretch of what is due. True if more can be done at once."""

    def wake_at(self) -> float | None:
        """When the next timer is due."""

    def waiting_for(self) -> str | None:
        """Names a finishing timer, if there is one: the cluster has not settled until it has fired."""

    def answer(self, question: str, arguments: Object) -> Object:
        """Serve one of the simulator's routes. Raises ApiError."""


# A wiring builds the component anew whenever it must list again: after a reset, an import or a lost connection.
ComponentFactory = Callable[[Client, Clock], Component]
