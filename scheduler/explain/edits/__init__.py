"""Changes that might satisfy a filter. They are only candidates: `suggestions` keeps those that prove needed."""

from collections.abc import Callable, Iterator

from kubesim.scheduler.explain.edits import admittance, company, room
from kubesim.scheduler.explain.edits.edit import Edit, Situation

PROPOSERS: dict[str, tuple[Callable[[Situation], Iterator[Edit]], ...]] = {
    "NodeUnschedulable": (admittance.cordon,),
    "TaintToleration": (admittance.taints,),
    "NodeAffinity": (admittance.node_affinity,),
    "NodePorts": (room.ports,),
    "NodeResourcesFit": (room.resources,),
    "PodTopologySpread": (company.spread,),
    "InterPodAffinity": (company.pod_affinity,),
    "VolumeBinding": (room.volumes,),
    "VolumeZone": (room.volumes,),
    "VolumeRestrictions": (room.volumes, room.claim_users),
    "NodeVolumeLimits": (room.volumes,),
    "DynamicResources": (room.resource_claims,),
}
