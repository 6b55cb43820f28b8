"""What a scenario had set going when its clock stopped. Settling does not wait for these."""

from collections.abc import Iterator

from kubesim.apiserver.store import Store
from kubesim.controllers.kubelet.lifetime import RUN_FOR
from kubesim.kube.objects import annotations_of, condition_of, dig, is_terminating
from kubesim.kube.resources import NODES, PODS
from kubesim.kube.wording import counted
from kubesim.simulation.scenarios.census import occupies_node

_REMEDY = "Set spec.duration to run on."


def loose_ends(store: Store) -> Iterator[str]:
    nodes = store.records(NODES.name)
    failed = {each.key[1] for each in nodes if dig(condition_of(each.obj, "Ready"), "status") != "True"}
    timed = stuck = 0
    for pod in (record.obj for record in store.records(PODS.name)):
        if (RUN_FOR in annotations_of(pod) or failed) and occupies_node(pod) and not is_terminating(pod):
            stuck += pod["spec"]["nodeName"] in failed
            timed += RUN_FOR in annotations_of(pod)
    if timed:
        yield f"The run ended before the runFor of {counted(timed, 'pod')} was over. {_REMEDY}"
    if stuck:
        yield f"The run ended with {counted(stuck, 'pod')} on a failed node, not yet evicted. {_REMEDY}"
