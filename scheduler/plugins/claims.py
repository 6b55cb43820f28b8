"""A pod's persistent volume claims, for the plugins that look at them."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from kubesim.kube.objects import Key, Object, controller_of, key_of
from kubesim.kube.volumes import claim_names, ephemeral_claim_name
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.tallies import Tag, Tally


def named_claims(pod: PodInfo) -> list[str]:
    """Without those of generic ephemeral volumes, which some plugins overlook."""
    volumes = pod.spec.get("volumes", ())
    return [each["persistentVolumeClaim"]["claimName"] for each in volumes if "persistentVolumeClaim" in each]


def mounted_claims(pod: PodInfo) -> Iterator[tuple[str, bool]]:
    """Each claim's name, and whether it is that of a generic ephemeral volume."""
    for volume in pod.spec.get("volumes", ()):
        if "persistentVolumeClaim" in volume:
            yield volume["persistentVolumeClaim"]["claimName"], False
        elif "ephemeral" in volume:
            yield ephemeral_claim_name(pod.obj, volume), True


def claim_keys(pod: PodInfo) -> Iterable[Hashable]:
    return dict.fromkeys((pod.namespace, name) for name in claim_names(pod.obj)) if "volumes" in pod.spec else ()


def mounts(pod: PodInfo, claim: Object | None) -> bool:
    return claim is not None and key_of(claim) in claim_keys(pod)


def claim_not_found(name: str) -> str:
    return f'persistentvolumeclaim "{name}" not found'


def foreign_claim(claim: Object, pod: PodInfo) -> str | None:
    """Why a claim that has an ephemeral volume's name is not that volume."""
    owner = controller_of(claim)
    if owner and owner["uid"] == pod.uid:
        return None
    return f"PVC {'/'.join(key_of(claim))} was not created for pod {pod} (pod is not owner)"


@dataclass(frozen=True)
class Mounting(Tally):
    claim: Key

    def weigh(self, pod: PodInfo) -> int:
        return self.claim in claim_keys(pod)

    def tag(self) -> Tag:
        return claim_keys, self.claim
