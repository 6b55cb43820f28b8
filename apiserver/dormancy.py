"""Wakes imported objects, so that controllers start to look after them, once a user changes them or their pods."""

from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.apiserver.store import Store
from kubesim.kube.marks import DORMANT, RESTORED
from kubesim.kube.objects import (
    Object,
    annotations_of,
    condition_of,
    controller_of,
    is_finished,
    is_terminating,
    key_of,
    labels_of,
)
from kubesim.kube.resources import (
    DAEMON_SETS,
    DEPLOYMENTS,
    DISRUPTION_BUDGETS,
    JOBS,
    PODS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    RESOURCE_QUOTAS,
    STATEFUL_SETS,
)
from kubesim.kube.selectors import selector_from

# Not CronJob, which would start making Jobs: only a change to it wakes it.
_WOKEN_OWNERS = {
    each.kind: each.name
    for each in (REPLICA_SETS, REPLICATION_CONTROLLERS, DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS)
}
_DORMANT_TEXT = f'"{DORMANT}"'.encode()


def wake_on_change(request: Request, new: Object | None, old: Object | None) -> None:
    if old is None or not (annotations := annotations_of(old)):
        return
    store, storage = request.strategy.registry.store, request.strategy.storage
    if storage == PODS.name and RESTORED in annotations:
        if new is None or _standing(new) != _standing(old) or _readiness_changed(new, old):
            _wake_around_pod(store, old)
        elif "nodeName" not in new["spec"] and new["spec"] == old["spec"] and request.subresource == "status":
            return  # The scheduler saying why it is still Pending.
    if DORMANT not in annotations:
        return
    if new:
        new["metadata"]["annotations"] = _without_mark(new)
    if storage != PODS.name:
        _wake_family(store, storage, old)


def _standing(pod: Object) -> tuple[object, ...]:
    """What a pod's owner and its budgets count it by."""
    return is_terminating(pod), is_finished(pod), labels_of(pod), controller_of(pod)


def _readiness_changed(new: Object, old: Object) -> bool:
    """A pod that was Pending in the dump starts through no act of the user's, so that does not count."""
    is_ready, was_ready = ((condition_of(pod, "Ready") or {}).get("status") == "True" for pod in (new, old))
    return is_ready != was_ready and old["status"].get("phase") != "Pending"


def _without_mark(obj: Object) -> dict[str, str]:
    return {key: value for key, value in annotations_of(obj).items() if key != DORMANT}


def _wake(store: Store, storage: str, record: Record) -> Object | None:
    """The object, if it was dormant."""
    if _DORMANT_TEXT not in record.json or DORMANT not in annotations_of(obj := record.obj):
        return None
    store.put(storage, {**obj, "metadata": {**obj["metadata"], "annotations": _without_mark(obj)}}, record.terms)
    return obj


def _wake_around_pod(store: Store, pod: Object) -> None:
    namespace = key_of(pod)[0]
    _wake_family(store, PODS.name, pod)
    for record in list(store.records(RESOURCE_QUOTAS.name, namespace)):
        _wake(store, RESOURCE_QUOTAS.name, record)
    for record in list(store.records(DISRUPTION_BUDGETS.name, namespace)):
        if _DORMANT_TEXT in record.json and selector_from(record.obj["spec"].get("selector")).matches(labels_of(pod)):
            _wake(store, DISRUPTION_BUDGETS.name, record)


def _wake_family(store: Store, storage: str, obj: Object) -> None:
    """Its owners, and a Deployment's ReplicaSets: neither can do its work while the other sleeps."""
    namespace, uid = key_of(obj)[0], obj["metadata"]["uid"]
    if storage == DEPLOYMENTS.name:
        for record in list(store.records(REPLICA_SETS.name, namespace)):
            if uid.encode() in record.json and (controller_of(record.obj) or {}).get("uid") == uid:
                _wake(store, REPLICA_SETS.name, record)
    elif (owner := controller_of(obj)) and (owners := _WOKEN_OWNERS.get(owner["kind"])):
        found = store.get(owners, (namespace, owner["name"]))
        if found and (woken := _wake(store, owners, found)):
            _wake_family(store, owners, woken)
