"""What each of the long-running processes does around its real work."""

import asyncio
import gc
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress

# Set for a supervised child, whose standard input is a pipe that closes when its parent dies, however that happens.
SUPERVISED = "_KUBESIM_SUPERVISED"
PARENTS_TOKEN = "_KUBESIM_TOKEN"  # in the environment, because anyone can read a command line
# Stored objects hold no cycles, and the default thresholds would spend much of the time looking for some.
# The middle one is low because a collection of that generation stalls every request while it lasts.
GC_THRESHOLDS = (20_000, 1, 12_500)
AUTHORITIES_FILE = "SSL_CERT_FILE"  # OpenSSL reads it


def _exit_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


def follow_parent() -> None:
    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=_exit_with_parent, daemon=True).start()


def prepare_for_imports(*, dials_https: bool = False) -> None:
    """Call it before the slow imports, which are most of the time until a cluster is ready."""
    gc.set_threshold(*GC_THRESHOLDS)
    if dials_https:
        return
    # On import, aiohttp parses the system's certificate authorities for its client: a sixth of a process's start.
    authorities = os.environ.get(AUTHORITIES_FILE)
    os.environ[AUTHORITIES_FILE] = os.devnull
    try:
        importlib.import_module("aiohttp")
    finally:
        del os.environ[AUTHORITIES_FILE]
        if authorities is not None:
            os.environ[AUTHORITIES_FILE] = authorities


@contextmanager
def interrupt_on_terminate() -> Iterator[None]:
    """For a command that runs until stopped: `kill` ends it as cleanly as Ctrl-C."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def run_process(name: str, main: Callable[[], Coroutine[None, None, None]]) -> None:
    """Runs `main` until it returns, or until a signal cancels it."""
    logging.basicConfig(level=logging.WARNING, format=f"{name}: %(message)s")
    logging.getLogger("kubesim").setLevel(logging.INFO)
    gc.set_threshold(*GC_THRESHOLDS)

    async def until_signalled() -> None:
        task = asyncio.ensure_future(main())
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    with asyncio.Runner(loop_factory=_event_loop) as runner:
        runner.run(until_signalled())


def _event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
