"""Jobs and CronJobs."""

import re

from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    at_most,
    chosen,
    entries,
    invalid,
    no_longer,
    not_negative,
    one_of,
    prefixed_path_errors,
    present,
    repeated,
    required,
    spelt,
    unchanged,
    unsupported,
    within,
    without,
)
from kubesim.apiserver.validation.job_status import status_errors
from kubesim.apiserver.validation.pod_spec import template_errors
from kubesim.apiserver.validation.selectors import is_usable, label_selector_errors
from kubesim.apiserver.validation.workloads import MISMATCH, selects_template
from kubesim.kube import cron, syntax
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object, labels_of
from kubesim.kube.pod_resources import all_containers
from kubesim.kube.selectors import selector_from

LABEL_PREFIX = "batch.kubernetes.io/"
MAX_INDEXED = 100_000
MAX_CRON_JOB_NAME = 52

_COUNTS = (
    *("parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished"),
    *("backoffLimitPerIndex", "maxFailedIndexes"),
)
_FIXED = ("selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy")
_PLACEMENT = ("nodeSelector", "tolerations", "schedulingGates", "affinity")
_NEEDS_INDEXES = "requires indexed completion mode"
_ZONE_PART = re.compile(r"(?!\.\.?$|-)[A-Za-z.\-_0-9+]{1,14}")


def _indexing_errors(spec: Object, path: str) -> Errors:
    if "maxFailedIndexes" in spec and "backoffLimitPerIndex" not in spec:
        yield required(f"{path}.backoffLimitPerIndex", "when maxFailedIndexes is specified")
    yield from one_of(spec, path, "completionMode", ("NonIndexed", "Indexed"))
    if spec.get("completionMode") != "Indexed":
        for name in ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            if name in spec:
                yield invalid(f"{path}.{name}", spec[name], _NEEDS_INDEXES)
        return
    if "completions" not in spec:
        yield required(f"{path}.completions", "when completion mode is Indexed")
    elif spec.get("maxFailedIndexes", spec["completions"]) > spec["completions"]:
        yield invalid(f"{path}.maxFailedIndexes", spec["maxFailedIndexes"], "must be less than or equal to completions")
    if spec.get("parallelism", 0) > MAX_INDEXED:
        why = f"must be less than or equal to {MAX_INDEXED} when completion mode is Indexed"
        yield invalid(f"{path}.parallelism", spec["parallelism"], why)
    if "successPolicy" in spec:
        yield from _success_policy_errors(spec, f"{path}.successPolicy")


def _count_indexes(text: str, completions: int) -> int:
    """Of a text such as "1,3-5". Raises ValueError."""
    total, last = 0, -1
    for interval in text.split(",") if text else ():
        ends = interval.split("-")
        if len(ends) > 2:
            rule = "an index interval can have at most two parts separated by '-'"
            raise ValueError(f"the fragment {quoted(interval)} violates the requirement that {rule}")
        for end in ends:
            if not re.fullmatch(r"\+?[0-9]{1,18}", end):
                raise ValueError(f"cannot convert string to integer for index: {quoted(end)}")
            if int(end) >= completions:
                raise ValueError(f"too large index: {quoted(end)}")
            if int(end) <= last:
                raise ValueError(f"non-increasing order, previous: {last}, current: {int(end)}")
            last = int(end)
        total += last - int(ends[0]) + 1
    return total


def _success_policy_errors(spec: Object, path: str) -> Errors:
    policy, completions = spec["successPolicy"], spec.get("completions", 0)
    yield from present(
        policy, path, "rules", detail="at least one rules must be specified when the successPolicy is specified"
    )
    yield from at_most(policy, path, "rules", 20)
    for rule, place in entries(policy, path, "rules"):
        if not rule:
            yield required(place, "at least one of succeededCount or succeededIndexes must be specified")
        try:
            total = _count_indexes(rule.get("succeededIndexes", ""), completions)
        except ValueError as error:
            total = 0
            yield invalid(
                f"{place}.succeededIndexes", rule["succeededIndexes"], f"error parsing succeededIndexes: {error}"
            )
        yield from not_negative(rule, place, "succeededCount")
        if (count := rule.get("succeededCount", 0)) > max(completions, 0):
            why = f"must be less than or equal to {completions} (the number of specified completions)"
            yield invalid(f"{place}.succeededCount", count, why)
        if "succeededIndexes" in rule and count > total:
            why = (
                f"must be less than or equal to {total} (the number of indexes in the specified succeededIndexes field)"
            )
            yield invalid(f"{place}.succeededCount", count, why)


def _exit_code_errors(requirement: Object, path: str, spec: Object) -> Errors:
    operators = ("In", "NotIn")
    yield from chosen(requirement, path, "operator", operators, 'valid values: ["In" "NotIn"]')
    names = [container["name"] for container in all_containers(spec["template"]["spec"])]
    if (name := requirement.get("containerName")) is not None and name not in names:
        why = "must be one of the container or initContainer names in the pod template"
        yield invalid(f"{path}.containerName", name, why)
    if not (codes := requirement["values"]):
        yield invalid(f"{path}.values", codes, "at least one value is required")
        return
    yield from at_most(requirement, path, "values", 255)
    seen: set[int] = set()
    for code, place in entries(requirement, path, "values"):
        if code == 0 and requirement["operator"] == "In":
            yield invalid(place, code, "must not be 0 for the In operator")
        yield from repeated(seen, code, place)
    if codes != sorted(codes):
        yield invalid(f"{path}.values", codes, "must be ordered")


def _failure_policy_errors(spec: Object, path: str) -> Errors:
    policy = spec["podFailurePolicy"]
    yield from at_most(policy, path, "rules", 20)
    for rule, place in entries(policy, path, "rules"):
        actions = ("Count", "FailIndex", "FailJob", "Ignore")
        yield from chosen(rule, place, "action", actions, f"valid values: [{' '.join(map(quoted, actions))}]")
        if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
            yield invalid(f"{place}.action", "FailIndex", "requires the backoffLimitPerIndex to be set")
        if rule.get("onExitCodes"):
            yield from _exit_code_errors(rule["onExitCodes"], f"{place}.onExitCodes", spec)
        for pattern, pattern_place in entries(rule, place, "onPodConditions"):
            yield from spelt(pattern, pattern_place, "type", syntax.qualified_name)
            yield from one_of(pattern, pattern_place, "status", ("False", "True", "Unknown"))
        if rule.get("onExitCodes") and rule.get("onPodConditions"):
            yield invalid(place, rule, "specifying both OnExitCodes and OnPodConditions is not supported")
        elif not rule.get("onExitCodes") and not rule.get("onPodConditions"):
            yield invalid(place, rule, "specifying one of OnExitCodes and OnPodConditions is required")


def _spec_errors(spec: Object, path: str) -> Errors:
    yield from not_negative(spec, path, *_COUNTS)
    yield from within(spec, path, "managedBy", prefixed_path_errors)
    yield from no_longer(spec, path, "managedBy", 63)
    yield from _indexing_errors(spec, path)
    has_policy = "podFailurePolicy" in spec
    if has_policy:
        yield from _failure_policy_errors(spec, f"{path}.podFailurePolicy")
    yield from one_of(
        spec, path, "podReplacementPolicy", ("Failed",) if has_policy else ("Failed", "TerminatingOrFailed")
    )
    yield from template_errors(spec["template"], f"{path}.template")
    policy, place = spec["template"]["spec"]["restartPolicy"], f"{path}.template.spec.restartPolicy"
    if policy == "Always":
        yield required(place, 'valid values: "OnFailure", "Never"')
    elif policy not in ("OnFailure", "Never"):
        yield unsupported(place, policy, ("OnFailure", "Never"))
    elif has_policy and policy != "Never":
        yield invalid(place, policy, 'only "Never" is supported when podFailurePolicy is specified')


def _generated_selector_errors(job: Object) -> Errors:
    metadata, spec = job["metadata"], job["spec"]
    if spec["manualSelector"]:
        return
    own = {"controller-uid": metadata["uid"], "job-name": metadata.get("name", "")}
    expected, labels = own | {LABEL_PREFIX + key: value for key, value in own.items()}, labels_of(spec["template"])
    for key, value in expected.items():
        if key not in labels:
            yield required(f"spec.template.metadata.labels[{key}]", f"must be '{value}'")
        elif labels[key] != value:
            yield invalid(f"spec.template.metadata.labels[{key}]", labels[key], f"must be '{value}'")
    if "selector" in spec and is_usable(spec["selector"]) and not selector_from(spec["selector"]).matches(expected):
        yield invalid("spec.selector", spec["selector"], "`selector` not auto-generated")


def _job_errors(job: Object) -> Errors:
    spec = job["spec"]
    yield from _spec_errors(spec, "spec")
    if "selector" not in spec:
        yield required("spec.selector")
    yield from within(spec, "spec", "selector", label_selector_errors)
    if is_usable(spec.get("selector")) and not selects_template(spec):
        yield invalid("spec.template.metadata.labels", spec["template"]["metadata"].get("labels"), MISMATCH)
    if spec["completionMode"] == "Indexed" and spec.get("completions", 0) > 0:
        name = job["metadata"].get("name", "")
        if syntax.dns_label(host := f"{name}-{spec['completions'] - 1}"):
            yield invalid("metadata.name", name, f"will not able to create pod with invalid DNS label: {host}")


def _unplaced(template: Object) -> Object:
    pod_affinity = without(template["spec"].get("affinity", {}), "nodeAffinity")
    metadata = without(template["metadata"], "labels", "annotations")
    return {"metadata": metadata, "spec": {**without(template["spec"], *_PLACEMENT), "affinity": pod_affinity}}


def _job_change_errors(new: Object, old: Object) -> Errors:
    spec, before = new["spec"], old["spec"]
    if spec["completionMode"] != "Indexed":
        yield from unchanged(spec, before, "spec", "completions")
    elif spec.get("completions", spec["parallelism"]) not in (before.get("completions"), spec["parallelism"]):
        yield invalid("spec.completions", spec["completions"], "can only be modified in tandem with spec.parallelism")
    yield from unchanged(spec, before, "spec", *_FIXED)
    # Until a suspended Job first starts, a queue may still choose where its pods go.
    if (
        not before["suspend"]
        or "startTime" in old["status"]
        or _unplaced(spec["template"]) != _unplaced(before["template"])
    ):
        yield from unchanged(spec, before, "spec", "template")


def _zone_errors(name: str, path: str) -> Errors:
    if not name:
        yield invalid(path, name, "timeZone must be nil or non-empty string")
    elif not all(map(_ZONE_PART.fullmatch, name.split("/"))):
        yield invalid(path, name, f"unknown time zone {name}")
    elif name.lower() == "local":
        yield invalid(
            path, name, "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"
        )
    else:
        try:
            cron.load_zone(name)
        except ValueError as error:
            yield invalid(path, name, str(error))


def _schedule_errors(schedule: str) -> Errors:
    try:
        cron.parse_schedule(schedule)
    except ValueError as error:
        yield invalid("spec.schedule", schedule, str(error))
    if "TZ" in schedule:
        yield invalid("spec.schedule", schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")


def _cron_job_errors(cron_job: Object) -> Errors:
    spec, path = cron_job["spec"], "spec.jobTemplate.spec"
    yield from present(spec, "spec", "schedule") or _schedule_errors(spec["schedule"])
    yield from not_negative(spec, "spec", "startingDeadlineSeconds")
    yield from within(spec, "spec", "timeZone", _zone_errors)
    yield from one_of(spec, "spec", "concurrencyPolicy", ("Allow", "Forbid", "Replace"))
    job = spec["jobTemplate"]["spec"]
    yield from _spec_errors(job, path)
    if "selector" in job:
        yield invalid(f"{path}.selector", job["selector"], "`selector` will be auto-generated")
    if job.get("manualSelector"):
        yield unsupported(f"{path}.manualSelector", True, ("nil", "false"))
    yield from not_negative(spec, "spec", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
    if len(name := cron_job["metadata"].get("name", "")) > MAX_CRON_JOB_NAME:
        yield invalid("metadata.name", name, f"must be no more than {MAX_CRON_JOB_NAME} characters")


RULES = {
    "jobs.batch": Rules(_job_errors, _job_change_errors, status_errors, creation=_generated_selector_errors),
    "cronjobs.batch": Rules(_cron_job_errors),
}
