from collections.abc import Collection

from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.foresight import EVERY_POINT, SteadyPlugin
from kubesim.scheduler.plugin import SKIP, Refusal, Remedy, Skip
from kubesim.scheduler.pod_info import PodInfo
from kubesim.scheduler.verdicts import Verdicts

NOT_MODELLED = "the pod has resource claims, and kubesim does not model device allocation (DRA)"


class DynamicResources(SteadyPlugin):
    """Allocates no device. It keeps a pod with claims Pending and says so, rather than guess where it would go."""

    name = "DynamicResources"
    retry_on = ()

    def steady_at(self, pod: PodInfo) -> Collection[str]:
        return EVERY_POINT

    def pre_filter(self, cycle: Cycle) -> Refusal | Skip:
        return Refusal(NOT_MODELLED) if "resourceClaims" in cycle.pod.spec else SKIP

    def post_filter(self, cycle: Cycle, verdicts: Verdicts) -> Remedy:
        outcome = cycle.attempt.steps["preFilter"].get(self.name)
        if outcome is None:
            # An earlier PreFilter plugin ended the attempt, and the real plugin then fails to find its own state.
            return Remedy("not found", final=True)
        return Remedy(final=True) if outcome == NOT_MODELLED else Remedy("no new claims to deallocate")
