"""What became of pods while a question was played out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kubesim.apiserver.store import Change
from kubesim.kube.names import PREEMPTED
from kubesim.kube.objects import EMPTY, Object, condition_of, controller_of, dig, is_finished, is_terminating, key_of
from kubesim.kube.resources import EVENTS, PODS
from kubesim.simulation import explanation
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import SCHEDULER

MAX_EXPLAINED = 30  # Each takes a pass over every node; further groups of pods give only Kubernetes' message.


@dataclass
class Fate:
    before: Object | None  # None for a pod that is new
    pod: Object
    gone: bool = False
    came_bound: bool = False

    @property
    def node(self) -> str | None:
        node: str | None = self.pod["spec"].get("nodeName")
        return node

    @property
    def is_pending(self) -> bool:
        return not (self.node or self.gone or is_terminating(self.pod) or is_finished(self.pod))

    @property
    def was_preempted(self) -> bool:
        return _is_preempted(self.pod) and not (self.before and _is_preempted(self.before))


def _is_preempted(pod: Object) -> bool:
    return (condition_of(pod, "DisruptionTarget") or EMPTY).get("reason") == PREEMPTED


def is_healthy(pod: Object | None) -> bool:
    return pod is not None and not is_terminating(pod) and (condition_of(pod, "Ready") or EMPTY).get("status") == "True"


def named(obj: Object) -> Object:
    return dict(zip(("namespace", "name"), key_of(obj), strict=True))


def owner_uid(pod: Object) -> str:
    """Its controller's, or its own if it has none."""
    uid: str = (controller_of(pod) or pod["metadata"])["uid"]
    return uid


class PodLedger:
    def __init__(self, cluster: LocalCluster) -> None:
        self._cluster = cluster
        self.fates: dict[str, Fate] = {}  # by UID, in the order they first changed
        self.failed_creations: dict[str, Object] = {}  # the latest FailedCreate event, by its workload's UID
        self._reasons: dict[str, Object] = {}
        cluster.server.store.listeners.append(self._note)

    def _note(self, changes: Sequence[Change]) -> None:
        for storage, record, previous, deleted in changes:
            if storage == PODS.name:
                pod = record.obj
                if (fate := self.fates.get(uid := pod["metadata"]["uid"])) is None:
                    fate = self.fates[uid] = Fate(previous.obj if previous else None, pod)
                    fate.came_bound = previous is None and fate.node is not None
                fate.pod, fate.gone = pod, deleted
            elif storage == EVENTS.name and not deleted and (event := record.obj).get("reason") == "FailedCreate":
                self.failed_creations[event["involvedObject"].get("uid", "")] = event

    def new_pods(self) -> Iterator[Fate]:
        return (fate for fate in self.fates.values() if fate.before is None)

    def displaced(self) -> list[Fate]:
        """The victims' replacements that have no node."""
        bereft = {owner_uid(fate.pod) for fate in self.fates.values() if fate.was_preempted}
        return [fate for fate in self.new_pods() if fate.is_pending and owner_uid(fate.pod) in bereft]

    def preempted(self) -> list[Object]:
        return [{**named(fate.pod), "node": fate.node} for fate in self.fates.values() if fate.was_preempted]

    def why_pending(self, pod: Object, if_it_fits_now: str = "") -> Object:
        """Kubernetes' `message`, and from the explanation of the first of its like `why` and `suggestions`."""
        message = (condition_of(pod, "PodScheduled") or EMPTY).get("message")
        # A StatefulSet's pods differ in their volumes, and a DaemonSet's in their nodes.
        is_unique = dig(controller_of(pod), "kind") in ("StatefulSet", "DaemonSet")
        group = pod["metadata"]["uid"] if is_unique else owner_uid(pod)
        if group not in self._reasons and len(self._reasons) < MAX_EXPLAINED:
            explained = explain(self._cluster, pod)
            suggestions = [each["text"] for each in explained["suggestions"]]
            why = explained["summary"]
            if if_it_fits_now and dig(explained, "counts", "feasible") and explained["state"] == "pending":
                why = f"{if_it_fits_now} {message}"
            self._reasons[group] = {"why": why, "suggestions": suggestions}
        return {"message": message, **self._reasons.get(group, {"why": message, "suggestions": []})}


def explain(cluster: LocalCluster, pod: Object) -> Object:
    return explanation.explain(cluster.server.store, partial(cluster.ask, SCHEDULER), *key_of(pod))
