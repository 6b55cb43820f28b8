"""The scheduler ignores ReadWriteOnce. It is the volume's attachment, which is not simulated, that fails."""

from collections.abc import Iterable, Iterator

from kubesim.apiserver.store import Store
from kubesim.kube.objects import Key, Object, dig, key_of
from kubesim.kube.resources import CLAIMS


def shared_claim_caveats(store: Store, pods: Iterable[Object]) -> Iterator[str]:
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
