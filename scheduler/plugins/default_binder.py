from kubesim.kube import writes
from kubesim.kube.writes import Write
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.plugin import Plugin


class DefaultBinder(Plugin):
    name = "DefaultBinder"

    def bind(self, cycle: Cycle, node: str) -> Write:
        return writes.bind(cycle.pod.obj, node)
