from kubesim.scheduler.plugin import Plugin
from kubesim.scheduler.pod_info import PodInfo


class PrioritySort(Plugin):
    name = "PrioritySort"

    def sort_key(self, pod: PodInfo, queued_at: float) -> tuple[int, float]:
        return -pod.priority, queued_at
