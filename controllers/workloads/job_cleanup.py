"""What follows a Job: its pods are let go, and it expires."""

from collections.abc import Iterator

from kubesim.controllers.controller import Controller, LookAgain, Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.job_rules import (
    final_condition,
    is_managed_elsewhere,
    is_tracked,
)
from kubesim.controllers.workloads.workload import is_controlled_by
from kubesim.kube import writes
from kubesim.kube.cache import by_owner
from kubesim.kube.clock import parse_timestamp
from kubesim.kube.marks import is_dormant
from kubesim.kube.names import JOB_TRACKING
from kubesim.kube.objects import Key, Object, controller_of, is_terminating, key_of
from kubesim.kube.resources import JOBS, PODS, Resource
from kubesim.kube.writes import Write


def stop_tracking(pod: Object) -> Write:
    changes = {"metadata": {"$deleteFromPrimitiveList/finalizers": [JOB_TRACKING]}}
    return writes.patch(PODS, pod, changes, strategic=True)


class JobPodRelease(Controller):
    """Removes the tracking finalizer from pods that no Job will count."""

    name = "job-controller"
    watches = (JOBS, PODS)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if resource == PODS:
            if new and is_tracked(new):
                yield key_of(new)
        elif job := old if not new or (old and old["metadata"]["uid"] != new["metadata"]["uid"]) else None:
            yield from map(key_of, self.cache.find(PODS, by_owner, job["metadata"]["uid"]))
        elif new and final_condition(new) and not (old and final_condition(old)):
            yield from map(key_of, self.cache.find(PODS, by_owner, new["metadata"]["uid"]))

    def reconcile(self, key: Key) -> Iterator[Step]:
        pod = self.cache.all(PODS).get(key)
        if not pod or not is_tracked(pod) or is_mirrored(pod) or (is_dormant(pod) and not is_terminating(pod)):
            return
        reference = controller_of(pod)
        job = self.cache.get(JOBS, reference["name"], key[0]) if reference else None
        if not job or not is_controlled_by(pod, job) or (final_condition(job) and not is_managed_elsewhere(job)):
            yield stop_tracking(pod)


class FinishedJobExpiry(Controller):
    name = "ttl-after-finished-controller"
    watches = (JOBS,)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        if new and "ttlSecondsAfterFinished" in new["spec"]:
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        job = self.cache.all(JOBS).get(key)
        if not job or is_dormant(job) or is_terminating(job) or "ttlSecondsAfterFinished" not in job["spec"]:
            return
        if finished := (final_condition(job) or {}).get("lastTransitionTime"):
            expiry = parse_timestamp(finished) + job["spec"]["ttlSecondsAfterFinished"]
            yield LookAgain(expiry) if self.clock.now() < expiry else writes.delete(JOBS, job, propagation="Foreground")
