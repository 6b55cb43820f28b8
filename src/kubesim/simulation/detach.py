"""`up --detach`: the same command again, in the background, on a socket that is already open."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from kubesim.kube.errors import UserError
from kubesim.simulation.launch import Ready

_INHERITED = "_KUBESIM_DETACHED"


def start_detached(listener: socket.socket, arguments: Sequence[str]) -> tuple[Ready, Path]:
    """Returns once the cluster is ready, with the path of its log."""
    log_descriptor, log_name = tempfile.mkstemp(prefix="kubesim-", suffix=".log")
    ready_read, ready_write = os.pipe()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "kubesim", *arguments],
        stdout=log_descriptor,
        stderr=log_descriptor,
        env={**os.environ, _INHERITED: f"{listener.fileno()},{ready_write}"},
        pass_fds=(listener.fileno(), ready_write),
        start_new_session=True,
    )
    os.close(log_descriptor)
    os.close(ready_write)
    try:
        with open(ready_read, "rb") as pipe:
            if report := pipe.read():
                return Ready(**orjson.loads(report)), Path(log_name)
    except KeyboardInterrupt:
        process.terminate()
        raise
    process.wait()
    output = Path(log_name).read_text(errors="replace").strip()
    os.unlink(log_name)
    raise UserError(output.removeprefix("error: ") or f"the simulator ended with status {process.returncode}")


class Detached:
    """The background process's side."""

    def __init__(self, descriptors: str) -> None:
        listener, self._ready = map(int, descriptors.split(","))
        self.listener = socket.socket(fileno=listener)

    @classmethod
    def of_this_process(cls) -> "Detached | None":
        descriptors = os.environ.pop(_INHERITED, None)
        return cls(descriptors) if descriptors else None

    def report_ready(self, ready: Ready) -> None:
        with suppress(BrokenPipeError), open(self._ready, "wb") as pipe:
            pipe.write(orjson.dumps(ready))
