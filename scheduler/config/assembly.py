"""Builds profiles from plugins."""

from collections.abc import Callable

from kubesim.kube.objects import Object
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.plugins import BUILTIN_PLUGINS
from kubesim.scheduler.profile import EXTENSION_POINTS, Profile, Setup, extends

DEFAULT_PROFILE = "default-scheduler"
DEFAULT_WEIGHTS = {"TaintToleration": 3, "NodeAffinity": 2, "PodTopologySpread": 2, "InterPodAffinity": 2}
_CPU_AND_MEMORY = [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]
DEFAULT_ARGS: dict[str, Object] = {
    "DefaultPreemption": {"minCandidateNodesAbsolute": 100, "minCandidateNodesPercentage": 10},
    "InterPodAffinity": {"hardPodAffinityWeight": 1, "ignorePreferredTermsOfExistingPods": False},
    "NodeResourcesBalancedAllocation": {"resources": _CPU_AND_MEMORY},
    "NodeResourcesFit": {"scoringStrategy": {"type": "LeastAllocated", "resources": _CPU_AND_MEMORY}},
    "PodTopologySpread": {"defaultingType": "System"},
    "VolumeBinding": {"bindTimeoutSeconds": 600},
}


def default_setup(handle_for: Callable[[str, str], Handle]) -> Setup:
    plugins = {
        each.name: each(DEFAULT_ARGS.get(each.name, {}), handle_for(DEFAULT_PROFILE, each.name))
        for each in BUILTIN_PLUGINS
    }
    at = {point: [each for each in plugins.values() if extends(type(each), point)] for point in EXTENSION_POINTS}
    weights = {each.name: DEFAULT_WEIGHTS.get(each.name, 1) for each in at["score"]}
    return Setup({DEFAULT_PROFILE: Profile(DEFAULT_PROFILE, plugins, at, weights)})
