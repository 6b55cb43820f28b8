"""Jobs: pods that run until enough have succeeded, or too many have failed."""

from collections.abc import Hashable, Iterator
from itertools import islice, repeat

from kubesim.controllers.controller import LookAgain, Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads import job_rules
from kubesim.controllers.workloads.crew import ACTIVE, READY, WRITES_PER_ROUND, Crew
from kubesim.controllers.workloads.job_cleanup import stop_tracking
from kubesim.controllers.workloads.job_rules import COMPLETION_INDEX, Verdict, failure, true_condition
from kubesim.controllers.workloads.job_tally import Tally
from kubesim.controllers.workloads.pod_owner import PodOwner, active_only
from kubesim.controllers.workloads.pods import restarts
from kubesim.controllers.workloads.scale_down import least_valuable_first
from kubesim.controllers.workloads.workload import ADMISSION_INPUTS, status_of
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.names import JOB_TRACKING
from kubesim.kube.objects import Object, controller_of, is_finished, is_terminating
from kubesim.kube.resources import JOBS, PODS
from kubesim.kube.timers import Timers
from kubesim.kube.writes import Write

FIRST_BACKOFF_SECONDS = 10
LONGEST_BACKOFF_SECONDS = 600
BACKOFFS_AWAITED = 6  # Settling waits out the default backoffLimit; later retries go on in the background.
_MAX_GENERATED_PREFIX = 58

# Groups of pods. ENDED holds only those that are yet to be counted.
ENDED, TERMINATING, RESTARTED, MISPLACED = "ended", "terminating", "restarted", "misplaced"


class JobCrew(Crew):
    def __init__(self) -> None:
        super().__init__()
        self.failures: dict[int | None, int] = {}  # in a row; by index where each has its own limit
        self.index_failures: dict[int | None, int] = {}  # Outlives the failed pods, whose annotations say the same.
        self.backoffs: Timers[int | None] = Timers()

    def note_loss(self, last: Object, now: float) -> None:
        """A Job's pods are meant to end, and it has a backoff of its own for those that fail."""


class JobController(PodOwner[JobCrew]):
    name = source = "job-controller"
    resource = JOBS
    watches = (JOBS, PODS, *ADMISSION_INPUTS)
    crew_type = JobCrew
    always_in_status = ("ready", "terminating", "uncountedTerminatedPods", "failedIndexes")

    def sync(self, owner: Object) -> Iterator[Step]:
        if job_rules.final_condition(owner):
            self.crews.pop((owner["metadata"]["namespace"], owner["metadata"]["name"]), None)
        elif not job_rules.is_managed_elsewhere(owner):
            yield from super().sync(owner)

    def basis(self, owner: Object, crew: JobCrew) -> Hashable:
        return (owner["spec"].get("completions"),)

    def tags(self, owner: Object, crew: JobCrew, pod: Object, standing: list[Hashable]) -> Iterator[Hashable]:
        yield from active_only(standing)
        is_stopping = is_terminating(pod) and not is_finished(pod)
        holds_its_place = ACTIVE in standing or (is_stopping and job_rules.waits_for_termination(owner))
        if is_stopping:
            yield TERMINATING
        if not holds_its_place and job_rules.is_tracked(pod) and not is_mirrored(pod):
            yield ENDED
        if ACTIVE in standing and any(restarts(pod)):
            yield RESTARTED
        if job_rules.is_indexed(owner):
            index = job_rules.index_of(owner, pod)
            yield "index", index, holds_its_place
            rivals = crew.pods["index", index, True].keys() & crew.pods[ACTIVE].keys() if ACTIVE in standing else set()
            if ACTIVE in standing and (
                index is None or rivals - crew.pods[MISPLACED].keys() - {pod["metadata"]["name"]}
            ):
                yield MISPLACED

    def manage(self, owner: Object, crew: JobCrew) -> Iterator[Step]:
        now, pods = self.clock.now(), crew.pods
        tally = Tally(owner, pods[ENDED], succeeding=bool(true_condition(owner, "SuccessCriteriaMet")))
        yield from map(stop_tracking, tally.releasable)
        self._note_outcomes(owner, crew, tally)
        status = {**tally.status(), "conditions": status_of(owner).get("conditions", [])}
        status["startTime"] = status_of(owner).get("startTime") or (
            None if owner["spec"].get("suspend") else timestamp(now)
        )
        if verdict := self._verdict(owner, crew, tally):
            # The verdict is stored before any pod goes, so that their deletion cannot change it.
            if true_condition(owner, verdict.type):
                yield from self.delete_pods(crew, pods[ACTIVE].values())
            self._set_condition(status, verdict.type, "True", verdict.reason, verdict.message)
            if not (pods[ACTIVE] or pods[TERMINATING] or pods[ENDED]):
                yield from self._finish(owner, status, verdict)
        elif not is_terminating(owner):
            yield from self._note_suspension(owner, status)
            yield from self._tend(owner, crew, tally)
            if (deadline := _deadline(owner, status)) is not None:
                yield LookAgain(deadline)
        counts = {"active": pods.count(ACTIVE), "ready": pods.count(READY), "terminating": pods.count(TERMINATING)}
        yield from self.update_status(owner, **status, **counts)

    def _note_outcomes(self, job: Object, crew: JobCrew, tally: Tally) -> None:
        for pod in tally.news:
            scope = job_rules.index_of(job, pod) if "backoffLimitPerIndex" in job["spec"] else None
            if pod["status"].get("phase") == "Succeeded":
                crew.failures.pop(scope, None)
                crew.backoffs.cancel(scope)
            elif scope is None or scope not in tally.failed_indexes:
                crew.index_failures[scope] = job_rules.failures_so_far(job, pod)
                count = crew.failures[scope] = crew.failures.get(scope, 0) + 1
                delay = min(FIRST_BACKOFF_SECONDS * 2 ** min(count - 1, 10), LONGEST_BACKOFF_SECONDS)
                # While settling waited for a CronJob's Job, the CronJob could start the next, for ever.
                awaited = count <= BACKOFFS_AWAITED and (controller_of(job) or {}).get("kind") != "CronJob"
                crew.backoffs.set(scope, self.clock.now() + delay, finishing=awaited)
        crew.backoffs.pop_due(self.clock.now())

    def _verdict(self, job: Object, crew: JobCrew, tally: Tally) -> Verdict | None:
        if reached := true_condition(job, "SuccessCriteriaMet", "FailureTarget"):
            return Verdict(reached["type"], reached.get("reason", ""), reached.get("message", ""))
        if tally.verdict:
            return tally.verdict
        spec, succeeded = job["spec"], tally.total("succeeded")
        limit = spec.get("backoffLimit", 6)
        restarted = sum(sum(restarts(pod)) for pod in crew.pods[RESTARTED].values())
        in_place = spec["template"]["spec"].get("restartPolicy") == "OnFailure"
        if tally.total("failed") > limit or (in_place and restarted >= max(limit, 1)):
            return failure("BackoffLimitExceeded", "Job has reached the specified backoff limit")
        if (deadline := _deadline(job, status_of(job))) is not None and self.clock.now() >= deadline:
            return failure("DeadlineExceeded", "Job was active longer than specified deadline")
        if job_rules.is_indexed(job) and (
            verdict := job_rules.verdict_on_indexes(job, tally.completed, tally.failed_indexes)
        ):
            return verdict
        if succeeded >= spec.get("completions", 1) and not crew.pods[ACTIVE]:
            return Verdict("SuccessCriteriaMet", "CompletionsReached", "Reached expected number of succeeded pods")
        return None

    def _finish(self, job: Object, status: Object, verdict: Verdict) -> Iterator[Write]:
        self._set_condition(status, "Complete" if verdict.is_success else "Failed", "True", *verdict[1:])
        if verdict.is_success:
            status["completionTime"] = timestamp(self.clock.now())
            yield from self.report(job, "Completed", "Job completed")
        else:
            yield from self.report(job, verdict.reason, verdict.message, warning=True)

    def _note_suspension(self, job: Object, status: Object) -> Iterator[Write]:
        was_suspended = bool(true_condition(job, "Suspended"))
        if job["spec"].get("suspend") and not was_suspended:
            self._set_condition(status, "Suspended", "True", "JobSuspended", "Job suspended")
            yield from self.report(job, "Suspended", "Job suspended")
        elif was_suspended and not job["spec"].get("suspend"):
            self._set_condition(status, "Suspended", "False", "JobResumed", "Job resumed")
            status["startTime"] = timestamp(self.clock.now())
            yield from self.report(job, "Resumed", "Job resumed")

    def _set_condition(self, status: Object, kind: str, state: str, reason: str, message: str) -> None:
        conditions, now = {each["type"]: each for each in status["conditions"]}, timestamp(self.clock.now())
        if conditions.get(kind, {}).get("status") != state:
            times = {"lastProbeTime": now, "lastTransitionTime": now}
            conditions[kind] = {"type": kind, "status": state, **times, "reason": reason, "message": message}
            status["conditions"] = list(conditions.values())

    def _tend(self, job: Object, crew: JobCrew, tally: Tally) -> Iterator[Step]:
        spec, pods, succeeded = job["spec"], crew.pods, tally.total("succeeded")
        wanted = 0 if spec.get("suspend") else spec.get("parallelism", 1)
        if "completions" in spec:
            wanted = max(min(wanted, spec["completions"] - succeeded), 0)
        elif succeeded:
            wanted = min(wanted, pods.count(ACTIVE))
        surplus = list(pods[MISPLACED].values())
        if not surplus and (excess := pods.count(ACTIVE) - wanted) > 0:
            surplus = least_valuable_first(pods[ACTIVE].values(), (), self.clock.now())[:excess]
        for pod in surplus[:WRITES_PER_ROUND]:
            if job_rules.is_tracked(pod) and not is_mirrored(pod):
                yield stop_tracking(pod)  # so that it does not count as failed
        yield from self.delete_pods(crew, surplus[:WRITES_PER_ROUND])
        missing = wanted - pods.count(ACTIVE) - (pods.count(TERMINATING) if job_rules.waits_for_termination(job) else 0)
        if missing > 0 and not surplus and not tally.is_behind:
            if (at := crew.backoffs.next_at()) is not None:
                yield LookAgain(at, finishing=bool(crew.backoffs.finishing))
            if None not in crew.backoffs:
                yield from self.create_pods(crew, islice(self._next_pods(job, crew, tally), missing))

    def _next_pods(self, job: Object, crew: JobCrew, tally: Tally) -> Iterator[Object]:
        if not job_rules.is_indexed(job):
            yield from repeat(self._pod(job))
        for index in tally.completed.absent(job["spec"]["completions"]):
            if not crew.pods["index", index, True] and index not in tally.failed_indexes and index not in crew.backoffs:
                yield self._indexed_pod(job, crew, index)

    def _pod(self, job: Object, labels: dict[str, str] | None = None) -> Object:
        pod = self.pod_from(job, job["spec"]["template"], labels)
        finalizers = [*pod["metadata"].get("finalizers", ()), JOB_TRACKING]
        pod["metadata"]["finalizers"] = list(dict.fromkeys(finalizers))
        return pod

    def _indexed_pod(self, job: Object, crew: JobCrew, index: int) -> Object:
        pod, name = self._pod(job, {COMPLETION_INDEX: str(index)}), job["metadata"]["name"]
        metadata, spec, suffix = pod["metadata"], pod["spec"], f"-{index}-"
        metadata["generateName"] = name[: _MAX_GENERATED_PREFIX - len(suffix)] + suffix
        metadata["annotations"] = {**metadata.get("annotations", {}), COMPLETION_INDEX: str(index)}
        if "backoffLimitPerIndex" in job["spec"]:
            earlier = crew.pods["index", index, False].values()
            counts = [crew.index_failures.get(index, 0), *(job_rules.failures_so_far(job, each) for each in earlier)]
            metadata["annotations"][job_rules.INDEX_FAILURES] = str(max(counts))
        spec["hostname"] = f"{name}-{index}"
        for part in ("initContainers", "containers"):
            if part in spec:
                spec[part] = [_with_index_variable(each) for each in spec[part]]
        return pod


def _deadline(job: Object, status: Object) -> float | None:
    seconds, started = job["spec"].get("activeDeadlineSeconds"), status.get("startTime")
    is_suspended = job["spec"].get("suspend") or true_condition({"status": status}, "Suspended")
    return None if seconds is None or not started or is_suspended else parse_timestamp(started) + int(seconds)


def _with_index_variable(container: Object) -> Object:
    environment = container.get("env", [])
    if any(each["name"] == "JOB_COMPLETION_INDEX" for each in environment):
        return container
    source = {"fieldRef": {"fieldPath": f"metadata.labels['{COMPLETION_INDEX}']"}}
    return {**container, "env": [*environment, {"name": "JOB_COMPLETION_INDEX", "valueFrom": source}]}
