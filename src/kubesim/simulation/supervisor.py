"""Keeps the scheduler's and the controllers' processes running for as long as the API server does."""

import asyncio
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Sequence

from kubesim.kube.errors import UserError
from kubesim.simulation.process import PARENTS_TOKEN, SUPERVISED
from kubesim.simulation.settings import SCHEDULER, Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
STABLE_SECONDS = 10  # A child that dies sooner than this waits longer each time before its restart.
LONGEST_DELAY_SECONDS = 5


def component_arguments(name: str, settings: Settings, url: str) -> list[str]:
    arguments = [name, f"--server={url}", f"--seed={settings.seed}"]
    if name != SCHEDULER:
        return [*arguments, f"--controllers={settings.controllers}"]
    options = settings.scheduler
    arguments += [f"--annotations={options.annotations}", *(f"--plugin={path}" for path in options.plugin_files)]
    return [*arguments, f"--scheduler-config={options.config_file}"] if options.config_file else arguments


class Child:
    """Starts at once, so that it imports while the API server does."""

    def __init__(self, arguments: Sequence[str], token: str) -> None:
        self.name = arguments[0]
        self._arguments, self._token = arguments, token
        self._process = self._spawn()

    def _spawn(self) -> subprocess.Popen[bytes]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBESIM_")}
        # NumPy's thread pool costs start-up time and memory, and nothing here uses it.
        environment = {"OPENBLAS_NUM_THREADS": "1", **environment, SUPERVISED: "1", PARENTS_TOKEN: self._token}
        # In its own session, Ctrl-C reaches only the parent, which then stops it. -P keeps the working directory's
        # files from shadowing modules.
        command = [sys.executable, "-P", "-m", "kubesim", *self._arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)

    async def supervise(self, was_ready: Callable[[], bool]) -> None:
        """Runs until cancelled. A child that fails before the cluster was ever ready would only fail again."""
        loop, delay = asyncio.get_running_loop(), 0.0
        while True:
            began = loop.time()
            while (status := self._process.poll()) is None:
                await asyncio.sleep(POLL_SECONDS)
            self.stop()
            if not was_ready():
                raise UserError(f"the {self.name} could not start")
            delay = 0 if loop.time() - began > STABLE_SECONDS else min(2 * delay + 0.1, LONGEST_DELAY_SECONDS)
            log.warning("the %s ended with status %s; restarting it", self.name, status)
            await asyncio.sleep(delay)
            self._process = self._spawn()

    def stop(self) -> None:
        """A component holds nothing that is not in the API server, so there is nothing to wait for."""
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
