"""Spares a command that ends soon most of the garbage collector's searches, a tenth of its time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_PER_ROUND = 100_000
NEGLIGIBLE = OBJECTS_PER_ROUND // 100
ROUNDS_SKIPPED = 15
OLDEST = 2


class _Sampler:
    """Stored objects form no cycles, but a user's plugin may. So a search that finds none excuses only the next few."""

    def __init__(self) -> None:
        self._excused = 0
        self._skipping = False

    def __call__(self, phase: str, found: dict[str, int]) -> None:
        if phase == "start":
            self._skipping = self._excused > 0 and found["generation"] < OLDEST  # A full search was asked for.
            if self._skipping:
                self._excused -= 1
                gc.freeze()
        elif not self._skipping and found["collected"] < NEGLIGIBLE:
            self._excused = ROUNDS_SKIPPED


def free_unused_clusters() -> None:
    """A cluster's parts refer to each other, so only a full search frees one."""
    gc.unfreeze()
    gc.collect()


@contextmanager
def sparing_collections() -> Iterator[None]:
    thresholds, sampler = gc.get_threshold(), _Sampler()
    gc.set_threshold(OBJECTS_PER_ROUND, *thresholds[1:])
    gc.callbacks.append(sampler)
    try:
        yield
    finally:
        gc.callbacks.remove(sampler)
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        atexit.unregister(gc.freeze)
        atexit.register(gc.freeze)  # To take a large cluster apart as the process ends would cost seconds.
