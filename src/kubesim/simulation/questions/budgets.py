"""Keeps each budget's status in step with a drain, starting from the status that it came with."""

from kubesim.kube import writes
from kubesim.kube.objects import Object, key_of, labels_of
from kubesim.kube.resources import DISRUPTION_BUDGETS
from kubesim.kube.selectors import selector_from
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions.ledger import PodLedger, is_healthy


class Budgets:
    def __init__(self, cluster: LocalCluster, ledger: PodLedger) -> None:
        self._cluster, self._ledger = cluster, ledger
        budgets = (record.obj for record in cluster.server.store.records(DISRUPTION_BUDGETS.name))
        self._budgets = [(budget, selector_from(budget["spec"].get("selector"))) for budget in budgets]

    def covering(self, pod: Object) -> list[Object]:
        namespace, labels = key_of(pod)[0], labels_of(pod)
        return [each for each, selector in self._budgets if key_of(each)[0] == namespace and selector.matches(labels)]

    def update(self, budget: Object) -> None:
        namespace, selector, status = key_of(budget)[0], selector_from(budget["spec"].get("selector")), budget["status"]
        healthy = status["currentHealthy"] + sum(
            (not fate.gone and is_healthy(fate.pod)) - is_healthy(fate.before)
            for fate in self._ledger.fates.values()
            if key_of(fate.pod)[0] == namespace and selector.matches(labels_of(fate.pod))
        )
        # A budget that allowed nothing though it had pods to spare is one that its controller could not work out.
        is_stuck = not status["disruptionsAllowed"] and status["currentHealthy"] > status["desiredHealthy"]
        allowed = 0 if is_stuck or not status["expectedPods"] else max(healthy - status["desiredHealthy"], 0)
        changes = {"currentHealthy": max(healthy, 0), "disruptionsAllowed": allowed, "disruptedPods": None}
        self._cluster.server.registry.perform(writes.patch(DISRUPTION_BUDGETS, budget, {"status": changes}, "status"))
