"""kube-scheduler's default plugins, a file each."""

from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.plugins.balanced_allocation import NodeResourcesBalancedAllocation
from kubesim.scheduler.plugins.default_binder import DefaultBinder
from kubesim.scheduler.plugins.default_preemption import DefaultPreemption
from kubesim.scheduler.plugins.dynamic_resources import DynamicResources
from kubesim.scheduler.plugins.image_locality import ImageLocality
from kubesim.scheduler.plugins.inter_pod_affinity import InterPodAffinity
from kubesim.scheduler.plugins.node_affinity import NodeAffinity
from kubesim.scheduler.plugins.node_name import NodeName
from kubesim.scheduler.plugins.node_ports import NodePorts
from kubesim.scheduler.plugins.node_resources_fit import NodeResourcesFit
from kubesim.scheduler.plugins.node_unschedulable import NodeUnschedulable
from kubesim.scheduler.plugins.node_volume_limits import NodeVolumeLimits
from kubesim.scheduler.plugins.pod_topology_spread import PodTopologySpread
from kubesim.scheduler.plugins.priority_sort import PrioritySort
from kubesim.scheduler.plugins.scheduling_gates import SchedulingGates
from kubesim.scheduler.plugins.taint_toleration import TaintToleration
from kubesim.scheduler.plugins.volume_binding import VolumeBinding
from kubesim.scheduler.plugins.volume_restrictions import VolumeRestrictions
from kubesim.scheduler.plugins.volume_zone import VolumeZone

# In the order of the default configuration.
BUILTIN_PLUGINS: tuple[type[Plugin], ...] = (
    SchedulingGates,
    PrioritySort,
    NodeUnschedulable,
    NodeName,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    DefaultBinder,
)
