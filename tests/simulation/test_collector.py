import gc
import weakref

from kubesim.simulation.collector import OBJECTS_PER_ROUND, ROUNDS_SKIPPED, sparing_collections


class Loop:
    def __init__(self):
        self.itself = self


def test_cycles_that_begin_late_are_still_collected():
    with sparing_collections():
        kept = [[] for _ in range(3 * OBJECTS_PER_ROUND)]
        assert gc.get_freeze_count() > OBJECTS_PER_ROUND
        for _ in range(ROUNDS_SKIPPED * OBJECTS_PER_ROUND):
            Loop()
        witness = weakref.ref(Loop())
        for _ in range(2 * OBJECTS_PER_ROUND):
            Loop()
        assert kept and witness() is None
    assert gc.get_freeze_count() == 0
