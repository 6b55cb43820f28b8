"""CronJobs: a Job at each scheduled time, and a short history of them."""

from collections.abc import Iterator
from datetime import UTC, datetime

from kubesim.controllers.controller import LookAgain, Step
from kubesim.controllers.losses import is_mirrored
from kubesim.controllers.workloads.job_rules import final_condition
from kubesim.controllers.workloads.pods import created_at
from kubesim.controllers.workloads.templates import dependent, inherited_metadata
from kubesim.controllers.workloads.workload import ADMISSION_INPUTS, Workload, status_of
from kubesim.kube import writes
from kubesim.kube.clock import parse_timestamp, timestamp
from kubesim.kube.cron import Schedule, load_zone, parse_schedule
from kubesim.kube.errors import ApiError, quoted
from kubesim.kube.events import reference_to
from kubesim.kube.objects import Object, is_terminating, key_of
from kubesim.kube.resources import CRON_JOBS, JOBS
from kubesim.kube.writes import Write

SCHEDULED_TIMESTAMP = "batch.kubernetes.io/cronjob-scheduled-timestamp"
_HISTORY_LIMITS = (("Complete", "successfulJobsHistoryLimit", 3), ("Failed", "failedJobsHistoryLimit", 1))


class CronJobController(Workload):
    name = source = "cronjob-controller"
    resource = CRON_JOBS
    watches = (CRON_JOBS, JOBS, *ADMISSION_INPUTS)

    def sync(self, owner: Object) -> Iterator[Step]:
        jobs, status = self.owned(JOBS, owner), dict(status_of(owner))
        status["active"] = []
        yield from self._follow_active(owner, jobs, status)
        yield from self._prune_history(owner, jobs)
        if not is_terminating(owner) and not owner["spec"].get("suspend"):
            try:
                schedule = parse_schedule(owner["spec"]["schedule"], owner["spec"].get("timeZone"))
            except ValueError as error:
                message = f"unparseable schedule: {quoted(owner['spec']['schedule'])} : {error}"
                yield from self.report(owner, "UnparseableSchedule", message, warning=True)
            else:
                yield from self._run_when_due(owner, schedule, jobs, status)
        yield from self.update_status(owner, **status)

    def refused(self, owner: Object, write: Write, error: ApiError) -> Iterator[Write]:
        if write.verb == "create":
            yield from self.report(owner, "FailedCreate", f"Error creating job: {error.message}", warning=True)

    def _follow_active(self, cron_job: Object, jobs: list[Object], status: Object) -> Iterator[Write]:
        by_uid = {job["metadata"]["uid"]: job for job in jobs}
        for reference in status_of(cron_job).get("active", ()):
            if not (job := by_uid.get(reference.get("uid"))):
                yield from self.report(cron_job, "MissingJob", f"Active job went missing: {reference.get('name', '')}")
            elif ended := final_condition(job):
                message = f"Saw completed job: {reference.get('name', '')}, condition: {ended['type']}"
                yield from self.report(cron_job, "SawCompletedJob", message)
            else:
                status["active"].append(reference)
        completions = (status_of(each).get("completionTime", "") for each in jobs)
        status["lastSuccessfulTime"] = max((status.get("lastSuccessfulTime") or "", *completions)) or None

    def _prune_history(self, cron_job: Object, jobs: list[Object]) -> Iterator[Write]:
        for outcome, field, default in _HISTORY_LIMITS:
            ended = [job for job in jobs if (final_condition(job) or {}).get("type") == outcome]
            ended.sort(key=lambda job: (status_of(job).get("startTime", ""), key_of(job)))
            yield from self._delete(cron_job, ended[: max(len(ended) - cron_job["spec"].get(field, default), 0)])

    def _delete(self, cron_job: Object, jobs: list[Object]) -> Iterator[Write]:
        for job in jobs:
            if not is_terminating(job) and not is_mirrored(job):
                self.announce(cron_job, "SuccessfulDelete", f"Deleted job {job['metadata']['name']}")
                yield writes.delete(JOBS, job, propagation="Background")

    def _run_when_due(self, cron_job: Object, schedule: Schedule, jobs: list[Object], status: Object) -> Iterator[Step]:
        spec, now = cron_job["spec"], self.clock.now()
        since = parse_timestamp(last) if (last := status.get("lastScheduleTime")) else created_at(cron_job)
        if "startingDeadlineSeconds" in spec:
            since = max(since, now - spec["startingDeadlineSeconds"] - 1)
        due = _latest_run(schedule, since, now)
        if (following := schedule.next_after(since if due is None else due)) is not None:
            yield LookAgain(following)
        if due is None:
            return
        name = f"{cron_job['metadata']['name']}-{int(due // 60)}"
        if job := self.cache.get(JOBS, name, cron_job["metadata"]["namespace"]):
            # The run is recorded only once its Job exists, so none is lost if the controller is killed in between.
            status["lastScheduleTime"] = timestamp(due)
            if job in jobs and not final_condition(job) and all(each["name"] != name for each in status["active"]):
                status["active"].append(reference_to(JOBS, job))
            return
        active = [each for each in jobs if any(one["uid"] == each["metadata"]["uid"] for one in status["active"])]
        if active and spec.get("concurrencyPolicy") == "Forbid":
            message = "Not starting job because prior execution is running and concurrency policy is Forbid"
            yield from self.report(cron_job, "JobAlreadyActive", message)
            return
        if spec.get("concurrencyPolicy") == "Replace":
            yield from self._delete(cron_job, active)
            status["active"] = []
        metadata = {**inherited_metadata(spec["jobTemplate"]), "name": name}
        moment = datetime.fromtimestamp(due, load_zone(spec["timeZone"]) if "timeZone" in spec else UTC)
        metadata["annotations"][SCHEDULED_TIMESTAMP] = moment.isoformat().replace("+00:00", "Z")
        self.announce(cron_job, "SuccessfulCreate", f"Created job {name}")
        yield writes.create(JOBS, dependent(JOBS, CRON_JOBS, cron_job, metadata, spec=spec["jobTemplate"]["spec"]))


def _latest_run(schedule: Schedule, since: float, now: float) -> float | None:
    """The last scheduled time after `since` that has come. Years of missed runs are skipped, not walked through."""
    latest = schedule.next_after(since)
    if latest is None or latest > now:
        return None
    leap = (now - latest) // 2
    while (following := schedule.next_after(latest)) is not None and following <= now:
        further = schedule.next_after(latest + leap)
        latest = further if further is not None and further <= now else following
        leap //= 2
    return latest
