"""Counts each of a Job's ended pods exactly once, even if it is deleted or the controller is killed.

A pod's uid is first noted in the status, then its finalizer is removed, and only then does it join a counter.
"""

from collections.abc import Mapping
from itertools import islice

from kubesim.controllers.workloads import job_rules
from kubesim.controllers.workloads.crew import WRITES_PER_ROUND
from kubesim.controllers.workloads.indexes import Indexes
from kubesim.controllers.workloads.workload import status_of
from kubesim.kube.objects import Object

_OUTCOMES = ("succeeded", "failed")


class Tally:
    def __init__(self, job: Object, ended: Mapping[str, Object], *, succeeding: bool) -> None:
        """`ended` are the pods that have ended and still have the finalizer."""
        self._job, status, limit = job, status_of(job), job["spec"].get("completions", 0)
        self.completed = Indexes(status.get("completedIndexes"), limit)
        self.failed_indexes = Indexes(status.get("failedIndexes"), limit)
        self.releasable: list[Object] = []
        self.news: list[Object] = []  # pods that this round is the first to note
        self.verdict: job_rules.Verdict | None = None
        self.is_behind = len(ended) > WRITES_PER_ROUND
        noted = status.get("uncountedTerminatedPods") or {}
        by_uid = {pod["metadata"]["uid"]: pod for pod in ended.values()} if noted else {}
        self._uncounted = {each: [uid for uid in noted.get(each, ()) if uid in by_uid] for each in _OUTCOMES}
        self._counted = {
            each: status.get(each, 0) + len(noted.get(each, ())) - len(self._uncounted[each]) for each in _OUTCOMES
        }
        known = dict.fromkeys(uid for each in _OUTCOMES for uid in self._uncounted[each])
        self.releasable += [by_uid[uid] for uid in known]
        fresh = (pod for pod in ended.values() if pod["metadata"]["uid"] not in known)
        done = [self._note(pod, succeeding) for pod in islice(fresh, max(WRITES_PER_ROUND - len(known), 0))]
        self.completed.add(index for index in done if index is not None)
        if job_rules.is_indexed(job):
            self._counted["succeeded"] = len(self.completed)

    def total(self, outcome: str) -> int:
        count: int = self._counted[outcome] + len(self._uncounted[outcome])
        return count

    def status(self) -> Object:
        fields: Object = {**self._counted, "completedIndexes": str(self.completed)}
        if "backoffLimitPerIndex" in self._job["spec"]:
            fields["failedIndexes"] = str(self.failed_indexes)
        stored = status_of(self._job).get("uncountedTerminatedPods") or {}
        if any(self._uncounted[each] != stored.get(each, []) for each in _OUTCOMES):
            fields["uncountedTerminatedPods"] = {each: self._uncounted[each] or None for each in _OUTCOMES}
        elif not stored:
            fields["uncountedTerminatedPods"] = {}
        return fields

    def _note(self, pod: Object, succeeding: bool) -> int | None:
        """Returns the index that the pod completes."""
        job, uid, index = self._job, pod["metadata"]["uid"], job_rules.index_of(self._job, pod)
        succeeded = pod["status"].get("phase") == "Succeeded"
        action, message = ("Count", "") if succeeded else job_rules.failure_action(job, pod)
        is_moot = job_rules.is_indexed(job) and (index is None or (succeeded and index in self.completed))
        if not is_moot:
            self.news.append(pod)
        if is_moot or action == "Ignore" or (succeeding and not succeeded):
            self.releasable.append(pod)
            return None
        if succeeded and index is not None:
            return index
        self._uncounted["succeeded" if succeeded else "failed"].append(uid)
        if action == "FailJob":
            self.verdict = self.verdict or job_rules.failure("PodFailurePolicy", message)
        limit = job["spec"].get("backoffLimitPerIndex")
        is_exhausted = limit is not None and (action == "FailIndex" or job_rules.earlier_failures(pod) >= limit)
        if is_exhausted and index is not None and index not in self.completed:
            self.failed_indexes.add([index])
        return None
