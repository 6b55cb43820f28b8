"""`kubesim up`: this process becomes the API server, and supervises the other two."""

import socket
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kubesim.kube.objects import Object
from kubesim.simulation.address import url_of
from kubesim.simulation.process import run_process
from kubesim.simulation.settings import Settings
from kubesim.simulation.supervisor import Child, component_arguments


@dataclass(frozen=True)
class Contents:
    """What the cluster holds when it becomes ready."""

    nodes: int = 0
    demo: bool = False
    paths: tuple[str, ...] = ()
    allow_extenders: bool = False
    data_dir: Path | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.nodes or self.demo or self.paths)


# Given the summary of what `-f` brought, if anything.
OnReady = Callable[[Object | None], None]


def run_cluster(listener: socket.socket, settings: Settings, contents: Contents, on_ready: OnReady) -> None:
    """Returns after a signal or `kubesim down`, with the children stopped."""
    with ExitStack() as cleanup:
        children = []
        for name in settings.components:
            children.append(child := Child(component_arguments(name, settings, url_of(listener))))
            cleanup.callback(child.stop)
        from kubesim.simulation.live import serve  # Slow to import, so only once the children are on their way.

        run_process("apiserver", partial(serve, listener, settings, contents, children, on_ready))
