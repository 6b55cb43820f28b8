"""Applies a followed cluster's changes. Our scheduler places each pod that arrives, wherever the real one does."""

from collections.abc import Collection

from kubesim.apiserver.decoding import Mismatch
from kubesim.apiserver.packed import Packed
from kubesim.apiserver.server import ApiServer
from kubesim.apiserver.store import Store
from kubesim.apiserver.turns import Steps
from kubesim.kube.errors import ApiError
from kubesim.kube.marks import ORIGINAL_MESSAGE, ORIGINAL_NODE
from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import EMPTY, Object, annotations_of, condition_of, dig, is_finished, is_terminating
from kubesim.kube.resources import PODS
from kubesim.simulation.draining import is_static
from kubesim.simulation.importing import restoring
from kubesim.simulation.importing.options import ImportOptions

_MIRRORING = ImportOptions(mirror=True)
_ORIGINAL_NODE_TEXT = f'"{ORIGINAL_NODE}"'.encode()


def mirror(server: ApiServer, body: Object, deleted: bool, profiles: Collection[str]) -> None:
    """Call it inside a transaction. `profiles` are the scheduler names that we would place a pod for."""
    store, strategy = server.store, server.registry.catalog.for_kind(body["apiVersion"], body["kind"])
    if strategy is None:
        raise ApiError.bad_request(f"no kind {body['kind']} is served in {body['apiVersion']}")
    namespace, name, uid = (dig(body, "metadata", part) or "" for part in ("namespace", "name", "uid"))
    if not (name and uid and all(isinstance(part, str) for part in (namespace, name, uid))):
        raise ApiError.bad_request(f"{body['kind']}: a mirrored object needs metadata.name and metadata.uid")
    key = (namespace or "default") if strategy.resource.namespaced else "", name
    record = store.get(strategy.storage, key)
    ours = record.obj if record else None
    same = ours is not None and ours["metadata"]["uid"] == uid
    if record and (same if deleted else not same):
        store.remove(strategy.storage, record)
    if deleted:  # One that a watch missed is known only by its name and UID.
        return
    try:
        obj, _, fingerprint = restoring.decode_leniently(strategy, body)
    except Mismatch as mismatch:
        raise ApiError.bad_request(f"{body['kind']} {name}: {mismatch}") from None
    restoring.mark(obj, fingerprint, _MIRRORING)
    if strategy.storage == PODS.name:
        _keep_our_placement(obj, ours if same else None, profiles)
    stored = strategy.to_storage(obj)
    store.put_packed(strategy.storage, Packed.of(stored, strategy.index_terms(stored)))


def _keep_our_placement(pod: Object, ours: Object | None, profiles: Collection[str]) -> None:
    if ours is None:
        ours_to_place = pod["spec"]["schedulerName"] in profiles and not is_static(pod)
        if ours_to_place and not (is_finished(pod) or is_terminating(pod)):
            restoring.unbind(pod)
        return
    before = annotations_of(ours)
    was_pending = "nodeName" not in ours["spec"] or ORIGINAL_MESSAGE in before
    if ORIGINAL_NODE not in before and not (was_pending and pod["spec"]["schedulerName"] in profiles):
        return
    annotations = pod["metadata"]["annotations"]
    annotations.update((key, value) for key, value in before.items() if key.startswith(RESULT_PREFIX))
    annotations[ORIGINAL_NODE] = real_node = pod["spec"].pop("nodeName", "")
    if node := ours["spec"].get("nodeName"):
        pod["spec"]["nodeName"] = node
    if not (is_finished(pod) or (node and real_node)):  # Its real status would speak of a placement it lacks here.
        pod["status"] = ours["status"]


def differences(store: Store) -> Steps[list[Object]]:
    """The pods that our scheduler has dealt with, and that the real cluster has somewhere else or nowhere."""
    found = []
    for record in list(store.records(PODS.name)):
        yield
        if _ORIGINAL_NODE_TEXT not in (text := record.json_for_components()) and ORIGINAL_MESSAGE.encode() not in text:
            continue
        pod = record.obj
        annotations, here = annotations_of(pod), pod["spec"].get("nodeName")
        there = annotations.get(ORIGINAL_NODE, "")
        if (here or "") != there:
            found.append(
                {
                    "namespace": record.key[0],
                    "name": record.key[1],
                    "node": here,
                    "originalNode": there or None,
                    "message": None if here else (condition_of(pod, "PodScheduled") or EMPTY).get("message"),
                    "originalMessage": None if there else annotations.get(ORIGINAL_MESSAGE),
                }
            )
    return found
