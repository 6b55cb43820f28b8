"""A question is about room, so its pods become ready and then stay."""

from kubesim.apiserver.request import Request
from kubesim.controllers.kubelet.lifetime import RUN_FOR
from kubesim.kube.objects import Object, annotations_of, controller_of, dig, with_metadata
from kubesim.kube.resources import JOBS, PODS
from kubesim.simulation.local import LocalCluster

_A_YEAR = "8760h"


def steadied(pod: Object) -> Object:
    """A Job's pod would give its room back after a second, and nothing here opens a readiness gate."""
    if dig(controller_of(pod), "kind") == JOBS.kind and RUN_FOR not in annotations_of(pod):
        pod = with_metadata(pod, annotations={**annotations_of(pod), RUN_FOR: _A_YEAR})
    if "readinessGates" in pod["spec"]:
        pod = {**pod, "spec": {key: value for key, value in pod["spec"].items() if key != "readinessGates"}}
    return pod


def _steady_new_pod(request: Request, new: Object | None, old: Object | None) -> None:
    if new and old is None and request.strategy.storage == PODS.name:
        new.update(steadied(new))


def keep_pods_steady(cluster: LocalCluster) -> LocalCluster:
    """For the pods that are yet to start. A fork needs it anew."""
    store = cluster.server.store
    with store.transaction():
        for record in list(store.find(PODS.name, ("spec.nodeName", ""))):
            if (pod := steadied(record.obj)) is not record.obj:
                store.put(PODS.name, with_metadata(pod), record.terms)
    cluster.server.registry.write_hooks.append(_steady_new_pod)
    return cluster
