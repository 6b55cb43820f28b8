from kubesim.scheduler.plugin import Plugin, Refusal
from kubesim.scheduler.pod_info import PodInfo


class SchedulingGates(Plugin):
    name = "SchedulingGates"
    retry_on = ()

    def pre_enqueue(self, pod: PodInfo) -> Refusal | None:
        if gates := pod.spec.get("schedulingGates"):
            return Refusal(f"waiting for scheduling gates: [{' '.join(gate['name'] for gate in gates)}]")
        return None
