import gc
import weakref

from kubesim.simulation.collector import OBJECTS_PER_ROUND, ROUNDS_SKIPPED, free_unused_clusters, sparing_collections
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import Settings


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


def test_a_cluster_that_is_no_longer_used_is_freed_though_searches_were_skipped():
    with sparing_collections():
        cluster = LocalCluster(Settings())
        cluster.settle()
        kept, witness = [[] for _ in range(3 * OBJECTS_PER_ROUND)], weakref.ref(cluster.server.store)
        del cluster
        free_unused_clusters()
        assert kept and witness() is None
