"""Would these manifests run? If not, how many more nodes would it take?"""

from collections.abc import Iterator

from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Key, Object, condition_of, controller_of, dig, is_finished, key_of
from kubesim.kube.pod_resources import amounts_of, pod_requests
from kubesim.kube.resources import JOBS, NODES, PODS, REPLICA_SETS
from kubesim.kube.wording import counted
from kubesim.simulation.collector import free_unused_clusters
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.questions import Say, quietly
from kubesim.simulation.questions.additions import apply, objects_among, prepare
from kubesim.simulation.questions.doubts import shared_claim_caveats, standing_caveats
from kubesim.simulation.questions.ledger import Fate, PodLedger, named
from kubesim.simulation.questions.new_nodes import NodeAdder
from kubesim.simulation.questions.shortfalls import held_back_by, pods_not_made
from kubesim.simulation.questions.stand_ins import AbsentControllers
from kubesim.simulation.questions.steady import keep_pods_steady
from kubesim.simulation.sources.items import Item

MAX_NEW_NODES = 5000


class _Trial:
    """The manifests applied to a cluster, which then settles."""

    def __init__(self, cluster: LocalCluster, manifests: list[Item]) -> None:
        self.ledger = PodLedger(cluster)
        self.not_created: list[Object] = []
        self.caveats: list[str] = []
        self.turned_away: dict[Key, str] = {}
        self.refusals: list[str] = []
        self.ours: list[Fate] = []
        self.others_pending: list[Fate] = []
        try:
            applied = apply(cluster, manifests)
        except ApiError as error:
            if error.code != 403:  # Only admission's refusal is an answer; anything else is a mistake in the input.
                raise
            self.refusals.append(error.message)
            return
        AbsentControllers(cluster, self.ledger, JOBS).settle()
        store = cluster.server.store
        family = {record.obj["metadata"]["uid"] for record in applied}
        for replica_set in (record.obj for record in store.records(REPLICA_SETS.name)):
            if dig(controller_of(replica_set), "uid") in family:
                family.add(replica_set["metadata"]["uid"])
        for namespace in dict.fromkeys(record.key[0] for record in applied if record.key[0]):
            for pod in (record.obj for record in store.records(PODS.name, namespace)):
                if "nodeName" not in pod["spec"]:  # One that was Pending before may not have changed since.
                    self.ledger.fates.setdefault(pod["metadata"]["uid"], Fate(pod, pod))
        for uid, fate in self.ledger.fates.items():
            if uid in family or dig(controller_of(fate.pod), "uid") in family:
                is_newly_placed = fate.node and not (fate.before and fate.before["spec"].get("nodeName"))
                was_replaced = (fate.gone or fate.was_preempted) and controller_of(fate.pod)
                if fate.is_pending or (is_newly_placed and not was_replaced):
                    self.ours.append(fate)
            elif fate.is_pending and fate.before is None:
                self.others_pending.append(fate)
        self.refusals += _still_refused(cluster, self.ledger, family)
        self.turned_away = _turned_away(cluster, [fate for fate in self.ours if fate.came_bound])
        for workload in filter(None, (_current(cluster, record.obj, record.key) for record in applied)):
            if count := pods_not_made(workload):
                if field := held_back_by(workload):
                    title = f"{workload['kind']} {'/'.join(key_of(workload))}"
                    self.caveats.append(f"{title} sets {field}, and {count:,} of its pods were not tried.")
                else:
                    self.not_created.append({"kind": workload["kind"], **named(workload), "pods": count})
        self.caveats += shared_claim_caveats(store, (fate.pod for fate in self.ours))
        if any(fate.came_bound for fate in self.ours):
            self.caveats.append("A pod that sets nodeName is not scheduled, and is checked only for room.")

    def why_lost(self, fate: Fate) -> str | None:
        """Of a pod that had a node."""
        return "It was placed, then preempted." if fate.was_preempted else self.turned_away.get(key_of(fate.pod))

    @property
    def unplaced(self) -> list[Fate]:
        return [fate for fate in self.ours if fate.is_pending or self.why_lost(fate)]

    @property
    def fits(self) -> bool:
        return not (self.refusals or self.unplaced or self.not_created)


def _turned_away(cluster: LocalCluster, came_bound: list[Fate]) -> dict[Key, str]:
    """Why a kubelet would not run each of these pods, which set `nodeName`. The last to come are the first refused."""
    store, reasons = cluster.server.store, {}
    for fate in reversed(came_bound):
        if not (node := store.get(NODES.name, ("", str(fate.node)))):
            reasons[key_of(fate.pod)] = f"It sets nodeName to {fate.node}, and there is no such node."
            continue
        there = (record.obj for record in store.find(PODS.name, ("spec.nodeName", str(fate.node))))
        needs = [{"pods": 1, **pod_requests(pod)} for pod in there if not (is_finished(pod) or key_of(pod) in reasons)]
        room = amounts_of(node.obj["status"].get("allocatable"))
        for resource, amount in {"pods": 1, **pod_requests(fate.pod)}.items():
            if amount and sum(each.get(resource, 0) for each in needs) > room.get(resource, 0):
                reasons[key_of(fate.pod)] = f"It sets nodeName to {fate.node}, which has too little {resource} free."
    return reasons


def _current(cluster: LocalCluster, typed: Object, key: Key) -> Object | None:
    """The stored object, if it is of a built-in kind."""
    strategy = cluster.server.registry.catalog.for_kind(typed["apiVersion"], typed["kind"])
    record = cluster.server.store.get(strategy.storage, key) if strategy and strategy.is_builtin else None
    return record.obj if record else None


def _still_refused(cluster: LocalCluster, ledger: PodLedger, family: set[str]) -> Iterator[str]:
    """A creation that failed and later succeeded, as in a rollout under a quota, is no refusal."""
    for uid, event in ledger.failed_creations.items():
        about = event["involvedObject"]
        workload = _current(cluster, about, (about["namespace"], about["name"])) if uid in family else None
        if workload and pods_not_made(workload):
            yield f"{about['kind']} {about['namespace']}/{about['name']}: {event['message']}"


def _nodes_needed(base: LocalCluster, manifests: list[Item], adder: NodeAdder, first: _Trial, say: Say) -> int | None:
    """Doubles the count until they fit, then narrows it down. None if more nodes have stopped helping."""

    def trial_with(count: int) -> _Trial:
        say(f"trying with {counted(count, 'more node')}")
        free_unused_clusters()
        cluster = keep_pods_steady(base.fork())
        adder.add(cluster, count)
        return _Trial(cluster, manifests)

    def placed(trial: _Trial) -> int:
        return sum(dig(controller_of(fate.pod), "kind") != "DaemonSet" for fate in trial.ours if fate.node)

    # Pods that were already Pending may take the first new nodes, and a template may be of no use to these.
    # A gang, or a spread with minDomains, gains nothing until there is room for all of it.
    patience = len(base.server.store.find(PODS.name, ("spec.nodeName", ""))) + adder.kinds * max(len(first.unplaced), 1)
    too_few, enough, most_placed, last_gain = 0, 1, placed(first), 0
    while not (trial := trial_with(enough)).fits:
        if placed(trial) > most_placed:
            most_placed, last_gain = placed(trial), enough
        if enough == MAX_NEW_NODES or enough - last_gain >= patience:
            for fate in [each for each in trial.ours if each.is_pending][:1]:
                why = dig(condition_of(fate.pod, "PodScheduled"), "message") or "no scheduler has tried it."
                first.caveats.append(f"With {counted(enough, 'more node')}, {key_of(fate.pod)[1]} is Pending: {why}")
            return None
        too_few, enough = enough, min(2 * enough, MAX_NEW_NODES)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if trial_with(middle).fits else (middle, enough)
    return enough


def fit(
    cluster: LocalCluster, additions: list[Item], templates: list[Item] | None = None, say: Say = quietly
) -> Object:
    objects, skipped = objects_among(additions)
    if not objects:  # As when the command that was to render them failed.
        raise UserError(" ".join(["--add: there are no objects to try.", *skipped]))
    keep_pods_steady(cluster).settle()
    standing = standing_caveats(cluster.server.store)
    manifests, assumed = prepare(cluster.server.registry, objects)
    trial = _Trial(keep_pods_steady(cluster.fork()) if templates else cluster, manifests)
    nodes_needed, about_template = 0 if trial.fits else None, []
    if templates and not trial.fits and not trial.refusals:
        adder = NodeAdder(cluster, templates)
        nodes_needed, about_template = _nodes_needed(cluster, manifests, adder, trial, say), list(adder.caveats())
    return {
        "fits": trial.fits,
        "pods": [_row(trial, fate) for fate in sorted(trial.ours, key=lambda f: key_of(f.pod))],
        "refused": trial.refusals,
        "notCreated": trial.not_created,
        "preempted": trial.ledger.preempted(),
        "displaced": [named(fate.pod) for fate in trial.others_pending],
        "nodesNeeded": nodes_needed,
        "caveats": [*standing, *skipped, *assumed, *trial.caveats, *about_template],
    }


def _row(trial: _Trial, fate: Fate) -> Object:
    if fate.is_pending:
        return {**named(fate.pod), "node": None, **trial.ledger.why_pending(fate.pod)}
    why = trial.why_lost(fate)
    return {**named(fate.pod), "node": None if why else fate.node, "message": why, "why": why, "suggestions": []}
