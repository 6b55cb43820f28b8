"""Lose these nodes: who moves where, who is stranded, and which budget blocks?"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from kubesim.apiserver.selection import Selection
from kubesim.kube import marks, resources, writes
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, controller_of, dig, is_finished, is_terminating, key_of, labels_of
from kubesim.kube.resources import DISRUPTION_BUDGETS, NODES, PODS
from kubesim.kube.selectors import selector_from
from kubesim.kube.writes import Write
from kubesim.simulation.caveats import caveats_of
from kubesim.simulation.draining import belongs_to_node
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions.ledger import Fate, PodLedger, is_healthy, named, owner_uid
from kubesim.simulation.questions.stand_ins import recreate, stored_owner, wake
from kubesim.simulation.settings import CONTROLLERS

# Their controllers replace a pod here. Any other owner's pod is recreated as it was.
_REPLACING = {
    each.kind: each for each in (resources.REPLICA_SETS, resources.REPLICATION_CONTROLLERS, resources.STATEFUL_SETS)
}
# A Job's new pod would soon finish and give its room to others. A budget cannot be counted over owners that are absent.
_CONTROLLERS = "*,-job-controller,-disruption-controller"


def chosen_nodes(cluster: LocalCluster, names: Sequence[str], selector: str) -> list[str]:
    records = cluster.server.store.records(NODES.name)
    known = [record.key[1] for record in records]
    for name in names:
        if name not in known:
            nearest = "".join(f"; did you mean {each}?" for each in get_close_matches(name, known, 1))
            raise UserError(f"--node: there is no node {name}{nearest}")
    selection = Selection(cluster.server.registry.catalog[NODES], labels=selector)
    matching = [record.key[1] for record in records if selection.matches(record)] if selector else []
    if selector and not matching:
        raise UserError(f"--selector: no node matches {selector}")
    return sorted({*names, *matching})


class _Budgets:
    """Keeps each budget's status in step with the drain, starting from the status that it came with."""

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


def _evict(cluster: LocalCluster, pod: Object) -> str | None:
    """Why not, if it is refused."""
    registry, store, (namespace, name) = cluster.server.registry, cluster.server.store, key_of(pod)
    body = {"metadata": {"name": name}, "deleteOptions": {"gracePeriodSeconds": 0}}
    try:
        registry.perform(Write("create", PODS, namespace, name, body, "eviction"))
    except ApiError as error:
        return str(((error.details or {}).get("causes") or [{}])[0].get("message", error.message))
    if held := store.get(PODS.name, (namespace, name)):  # by the finalizer of a controller that is not here
        with store.transaction():
            store.remove(PODS.name, held)
    owner = controller_of(pod)
    if owner and not (owner["kind"] in _REPLACING and stored_owner(cluster, pod, _REPLACING[owner["kind"]])):
        recreate(cluster, pod, pod["spec"])
    return None


def _prepare(cluster: LocalCluster, nodes: list[str]) -> None:
    for budget in [record.obj for record in cluster.server.store.records(DISRUPTION_BUDGETS.name)]:
        if (
            marks.is_dormant(budget)
            and budget["status"].get("observedGeneration", 0) < budget["metadata"]["generation"]
        ):
            wake(cluster, DISRUPTION_BUDGETS, budget)
    cluster.settle()
    cluster.restart(CONTROLLERS, replace(cluster.settings, controllers=_CONTROLLERS))
    cluster.settle()
    for name in nodes:
        cluster.server.registry.perform(
            Write("patch", NODES, "", name, {"spec": {"unschedulable": True}}, "", writes.MERGE_PATCH)
        )


def _outcomes(ledger: PodLedger, evicted: list[Object]) -> Iterator[tuple[str, Object]]:
    new_pods: dict[str, deque[Fate]] = {}
    for fate in ledger.new_pods():
        if not fate.gone:
            new_pods.setdefault(owner_uid(fate.pod), deque()).append(fate)
    for pod in evicted:
        row, candidates = _whence(pod), new_pods.get(owner_uid(pod), deque())
        namesake = next((each for each in candidates if key_of(each.pod) == key_of(pod)), None)
        if controller_of(pod) is None:
            yield "lost", row
        elif not candidates:
            event = ledger.failed_creations.get(owner_uid(pod))
            why = event["message"] if event else f"Its {dig(controller_of(pod), 'kind')} has not replaced it."
            yield "stranded", {**row, "replacement": None, "message": why, "why": why, "suggestions": []}
        else:
            candidates.remove(fate := namesake or candidates[0])
            row["replacement"] = key_of(fate.pod)[1]
            yield (
                ("moved", {**row, "to": fate.node})
                if fate.node
                else ("stranded", {**row, **ledger.why_pending(fate.pod)})
            )


def _whence(pod: Object) -> Object:
    return {**named(pod), "from": pod["spec"]["nodeName"]}


def drain(cluster: LocalCluster, nodes: list[str]) -> Object:
    """As `kubectl drain --force --ignore-daemonsets` on all of them at once, retrying until nothing more can go."""
    store = cluster.server.store
    _prepare(cluster, nodes)
    answer: Object = {key: [] for key in ("moved", "stranded", "blocked", "lost", "ignored")}
    waiting, evicted = [], list[Object]()
    for pod in sorted((r.obj for node in nodes for r in store.find(PODS.name, ("spec.nodeName", node))), key=key_of):
        if belongs_to_node(pod):
            answer["ignored"].append(_whence(pod))
        elif not (is_finished(pod) or is_terminating(pod)):
            waiting.append(pod)
    ledger = PodLedger(cluster)
    budgets = _Budgets(cluster, ledger)
    while True:
        for budget in {key_of(each): each for pod in waiting for each in budgets.covering(pod)}.values():
            budgets.update(budget)
        tried = [(pod, _evict(cluster, pod)) for pod in waiting]
        evicted += (pod for pod, refusal in tried if refusal is None)
        cluster.settle()
        refused = [(pod, why) for pod, why in tried if why and store.get(PODS.name, key_of(pod))]
        if len(refused) == len(waiting):
            break
        waiting = [pod for pod, _ in refused]
    for pod, why in refused:
        names = ", ".join(key_of(each)[1] for each in budgets.covering(pod))
        answer["blocked"].append({**_whence(pod), "budget": names, "message": why})
    with store.transaction():  # Or each stranded pod's nearest miss would be the node that it has just left.
        for record in filter(None, [store.get(NODES.name, ("", name)) for name in nodes]):
            store.remove(NODES.name, record)
    for outcome, row in _outcomes(ledger, evicted):
        answer[outcome].append(row)
    return {**answer, "nodes": nodes, "preempted": ledger.preempted(), "caveats": caveats_of(store)}
