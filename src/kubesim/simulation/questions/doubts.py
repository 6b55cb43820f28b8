"""Caveats that come of the cluster's state."""

from collections.abc import Iterable, Iterator

from kubesim.apiserver.store import Store
from kubesim.kube.objects import Key, Object, dig, is_finished, is_terminating, key_of
from kubesim.kube.resources import CLAIMS, PODS
from kubesim.kube.wording import counted
from kubesim.simulation.caveats import caveats_of


def standing_caveats(store: Store) -> list[str]:
    """Of a settled cluster, before the question is put. Only an imported pod is still terminating then."""
    marked = (record.obj for record in store.records(PODS.name) if b'"deletionTimestamp"' in record.json)
    count = sum(is_terminating(pod) and "nodeName" in pod["spec"] and not is_finished(pod) for pod in marked)
    held = f"The room of {counted(count, 'terminating pod')} counts as taken, and may be free by now."
    return [*caveats_of(store), *[held] * bool(count)]


def shared_claim_caveats(store: Store, pods: Iterable[Object]) -> Iterator[str]:
    """The scheduler ignores ReadWriteOnce. It is the volume's attachment, which is not simulated, that fails."""
    nodes: dict[Key, set[str]] = {}
    for pod in pods:
        for volume in pod["spec"].get("volumes", ()):
            if (name := dig(volume, "persistentVolumeClaim", "claimName")) and "nodeName" in pod["spec"]:
                nodes.setdefault((key_of(pod)[0], name), set()).add(pod["spec"]["nodeName"])
    for key, used in nodes.items():
        claim = store.get(CLAIMS.name, key) if len(used) > 1 else None
        if claim and claim.obj["spec"].get("accessModes") == ["ReadWriteOnce"]:
            yield (
                f"Pods on {len(used):,} nodes share the ReadWriteOnce claim {'/'.join(key)}. "
                "Most such volumes attach to one node, and the pods on the others would not start."
            )
