"""Lose these nodes: who moves where, who is stranded, and which budget blocks?"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from kubesim.apiserver.selection import Selection
from kubesim.kube import marks, writes
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, controller_of, dig, is_finished, is_terminating, key_of
from kubesim.kube.resources import DISRUPTION_BUDGETS, NODES, PODS
from kubesim.kube.writes import Write
from kubesim.simulation.draining import belongs_to_node, set_unschedulable
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions import Say, quietly
from kubesim.simulation.questions.additions import REPLICATED
from kubesim.simulation.questions.budgets import Budgets
from kubesim.simulation.questions.doubts import standing_caveats
from kubesim.simulation.questions.ledger import Fate, PodLedger, named, owner_uid
from kubesim.simulation.questions.stand_ins import AbsentControllers, AbsentWebhooks, keeps_its_name, stored_owner, wake
from kubesim.simulation.questions.steady import keep_pods_steady
from kubesim.simulation.settings import CONTROLLERS

# A Job may count an eviction as its failure, and is taken to replace the pod. `Budgets` keeps the budgets.
_CONTROLLERS = "*,-job-controller,-disruption-controller"
_ONLY_ONCE_DELETED = "It fits once the drained nodes are deleted, but not while they are only cordoned:"


def chosen_nodes(cluster: LocalCluster, names: Sequence[str], selector: str) -> list[str]:
    records = cluster.server.store.records(NODES.name)
    known = [record.key[1] for record in records]
    for name in names:
        if name not in known:
            nearest = "".join(f"; did you mean {each}?" for each in get_close_matches(name, known, 1))
            raise UserError(f"--node: there is no node {name}{nearest}")
    try:
        selection = Selection(cluster.server.registry.catalog[NODES], labels=selector)
    except UserError as error:
        raise UserError(f"--selector: {error}") from None
    matching = [record.key[1] for record in records if selection.matches(record)] if selector else []
    if selector and not matching:
        raise UserError(f"--selector: no node matches {selector}")
    return sorted({*names, *matching})


def _evict(cluster: LocalCluster, absent: AbsentControllers, pod: Object) -> str | None:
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
    absent.replace(pod)
    return None


def _prepare(cluster: LocalCluster, nodes: list[str]) -> None:
    keep_pods_steady(cluster)
    for budget in [record.obj for record in cluster.server.store.records(DISRUPTION_BUDGETS.name)]:
        if (
            marks.is_dormant(budget)
            and budget["status"].get("observedGeneration", 0) < budget["metadata"]["generation"]
        ):
            wake(cluster, DISRUPTION_BUDGETS, budget)
    cluster.settle()
    cluster.restart(CONTROLLERS, replace(cluster.settings, controllers=_CONTROLLERS))
    cluster.settle()
    for record in filter(None, [cluster.server.store.get(NODES.name, ("", name)) for name in nodes]):
        set_unschedulable(cluster.server.registry, record.obj, True)
        # Or a pod that tolerates the cordon would move to a node that is about to go.
        cluster.server.registry.perform(
            writes.patch(NODES, record.obj, {"status": {"allocatable": {"pods": "0"}}}, "status")
        )


def _outcomes(
    cluster: LocalCluster, ledger: PodLedger, evicted: list[Object], nodes: set[str]
) -> Iterator[tuple[str, Object]]:
    def lineage(pod: Object) -> tuple[str, str]:
        return owner_uid(pod), key_of(pod)[1] if keeps_its_name(pod) else ""

    new_pods: dict[tuple[str, str], deque[Fate]] = {}
    for fate in ledger.new_pods():
        if not (fate.gone or fate.was_preempted):
            new_pods.setdefault(lineage(fate.pod), deque()).append(fate)
    claimed = set()
    for pod in evicted:
        row, candidates = _whence(pod), new_pods.get(lineage(pod))
        if controller_of(pod) is None:
            yield "lost", row
        elif not candidates and _is_unwanted(cluster, pod):
            yield "retired", row
        elif not candidates:
            yield "stranded", {**row, "replacement": None, **_unexplained(_why_not_replaced(ledger, pod))}
        else:
            claimed.add(key_of((fate := candidates.popleft()).pod))
            row["replacement"] = key_of(fate.pod)[1]
            if fate.node in nodes:
                yield "stranded", {**row, **_unexplained(f"Its template sets nodeName to {fate.node}.")}
            elif fate.node:
                yield "moved", {**row, "to": fate.node}
            else:
                yield "stranded", {**row, **ledger.why_pending(fate.pod, _ONLY_ONCE_DELETED)}
    yield from (("displaced", named(fate.pod)) for fate in ledger.displaced() if key_of(fate.pod) not in claimed)
    for fate in ledger.fates.values():
        if fate.was_preempted and controller_of(fate.pod) is None:
            yield "lost", _whence(fate.pod)


def _is_unwanted(cluster: LocalCluster, pod: Object) -> bool:
    """Its owner has all the pods that it wants without it, as an old ReplicaSet has once a rollout goes on."""
    resource = REPLICATED.get(dig(controller_of(pod), "kind"))
    owner = stored_owner(cluster, pod, resource) if resource else None
    return (
        owner is not None and not marks.is_dormant(owner) and owner["status"]["replicas"] >= owner["spec"]["replicas"]
    )


def _why_not_replaced(ledger: PodLedger, pod: Object) -> str:
    if event := ledger.failed_creations.get(owner_uid(pod)):
        return str(event["message"])
    if keeps_its_name(pod):
        return "Its StatefulSet has not replaced it: it makes pods in order, each once those before it are ready."
    return f"Its {dig(controller_of(pod), 'kind')} has not replaced it."


def _unexplained(why: str) -> Object:
    return {"message": why, "why": why, "suggestions": []}


def _whence(pod: Object) -> Object:
    return {**named(pod), "from": pod["spec"]["nodeName"]}


def drain(cluster: LocalCluster, nodes: list[str], say: Say = quietly) -> Object:
    """As `kubectl drain --force --ignore-daemonsets` on all of them at once, retrying until nothing more can go."""
    store = cluster.server.store
    _prepare(cluster, nodes)
    caveats = standing_caveats(store)
    answer: Object = {key: [] for key in ("moved", "stranded", "blocked", "lost", "displaced", "retired", "ignored")}
    waiting, evicted = [], list[Object]()
    for pod in sorted((r.obj for node in nodes for r in store.find(PODS.name, ("spec.nodeName", node))), key=key_of):
        if belongs_to_node(pod):
            answer["ignored"].append(_whence(pod))
        elif not (is_finished(pod) or is_terminating(pod)):
            waiting.append(pod)
    ledger = PodLedger(cluster)
    budgets, absent = Budgets(cluster, ledger), AbsentControllers(cluster, ledger)
    webhooks = AbsentWebhooks(cluster, waiting)
    while True:
        say(f"{len(evicted):,} pods evicted, {len(waiting):,} to go")
        for budget in {key_of(each): each for pod in waiting for each in budgets.covering(pod)}.values():
            budgets.update(budget)
        tried = [(pod, _evict(cluster, absent, pod)) for pod in waiting]
        absent.settle()
        # One that was refused may since have been deleted by its own controller.
        gone = {uid for uid, fate in ledger.fates.items() if fate.gone}
        evicted += (pod for pod in waiting if pod["metadata"]["uid"] in gone)
        refused = [(pod, why) for pod, why in tried if pod["metadata"]["uid"] not in gone]
        if len(refused) == len(waiting):
            break
        waiting = [pod for pod, _ in refused]
    for pod, why in refused:
        names = ", ".join(key_of(each)[1] for each in budgets.covering(pod))
        answer["blocked"].append({**_whence(pod), "budget": names, "message": why})
    with store.transaction():  # Or each stranded pod's nearest miss would be the node that it has just left.
        for record in filter(None, [store.get(NODES.name, ("", name)) for name in nodes]):
            store.remove(NODES.name, record)
    for outcome, row in _outcomes(cluster, ledger, evicted, set(nodes)):
        answer[outcome].append(row)
    if webhooks.injected:
        caveats.append(
            "Some pods ask for other resources than their template, as after a webhook. So do their replacements."
        )
    return {**answer, "nodes": nodes, "preempted": ledger.preempted(), "caveats": caveats}
