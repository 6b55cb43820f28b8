"""A long run's progress, on standard error."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress(standing: Callable[[], str]) -> Iterator[None]:
    """A line that is rewritten on a terminal, and an occasional one elsewhere. `standing` is called from a thread."""
    on_terminal, over = sys.stderr.isatty(), threading.Event()

    def tick() -> None:
        while not over.wait(0.5 if on_terminal else 5):
            click.echo(f"\r\x1b[K{standing()}" if on_terminal else standing(), err=True, nl=not on_terminal)
        if on_terminal:
            click.echo("\r\x1b[K", err=True, nl=False)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()


@contextmanager
def narration(opening: str) -> Iterator[Callable[[str], None]]:
    """Progress for work that says by itself where it stands."""
    latest = deque([opening], maxlen=1)
    with progress(lambda: latest[0]):
        yield latest.append
