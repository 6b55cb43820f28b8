"""`kubesim up`: this process becomes the API server, and supervises the other two."""

import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from kubesim.kube.objects import Object
from kubesim.simulation.access import Access, AccessOptions, access_for
from kubesim.simulation.address import listen, url_of, write_kubeconfig
from kubesim.simulation.process import prepare_for_imports, run_process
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
    replay: Path | None = None  # a recording, whose changes follow once the cluster is ready
    speed: float = 1

    @property
    def is_empty(self) -> bool:
        return not (self.nodes or self.demo or self.paths or self.replay)


@dataclass(frozen=True)
class Ready:
    """What to tell the user."""

    url: str
    page: str
    kubeconfig: str
    exposed: bool  # to other machines, with no TLS and no token
    summary: Object | None  # of what `-f` brought


@dataclass(frozen=True)
class Sockets:
    public: socket.socket
    access: Access
    internal: socket.socket | None = None  # on loopback and without TLS, for the children; it needs the token too


def run_cluster(
    listener: socket.socket,
    access_options: AccessOptions,
    kubeconfig: Path | None,
    settings: Settings,
    contents: Contents,
    on_ready: Callable[[Ready], None],
) -> None:
    """Returns after a signal or `kubesim down`, with the children stopped."""
    access = access_for(listener, access_options)
    url = url_of(listener, tls=access.tls is not None)
    page = f"{url}/?token={quote(access.token, safe='')}" if access.token else url
    with ExitStack() as cleanup:
        if access.token and not kubeconfig:
            kubeconfig = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kubesim-")), "kubeconfig")
        if kubeconfig:
            write_kubeconfig(kubeconfig, url, access)
        internal = cleanup.enter_context(listen("127.0.0.1", 0)) if access.tls and settings.components else None
        children = []
        for name in settings.components:
            children.append(
                child := Child(component_arguments(name, settings, url_of(internal or listener)), access.token)
            )
            cleanup.callback(child.stop)
        prepare_for_imports()
        from kubesim.simulation.live import serve  # Slow to import, so only once the children are on their way.

        def announce(summary: Object | None) -> None:
            on_ready(Ready(url, page, str(kubeconfig or ""), not (access.loopback or access.token), summary))

        sockets = Sockets(listener, access, internal)
        run_process("apiserver", partial(serve, sockets, settings, contents, children, announce))
