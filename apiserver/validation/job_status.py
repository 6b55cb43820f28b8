"""What a Job's controller may report."""

from kubesim.apiserver.validation.checks import INT32_MAX, Errors, between, invalid, present, required, unchanged
from kubesim.apiserver.validation.workloads import count_errors
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

_EXCLUSIVE = (("Complete", "Failed"), ("Complete", "FailureTarget"), ("SuccessCriteriaMet", "Failed"))
_FORERUNNERS = (("Failed", "FailureTarget"), ("Complete", "SuccessCriteriaMet"))


def _true_conditions(status: Object) -> set[str]:
    return {condition["type"] for condition in status.get("conditions", ()) if condition["status"] == "True"}


def _condition_error(detail: str) -> FieldError:
    return FieldError("status.conditions", "FieldValueInvalid", f"Invalid value: {detail}")


def _state_errors(status: Object, spec: Object) -> Errors:
    met, ended = _true_conditions(status), status.get("completionTime")
    for one, other in _EXCLUSIVE:
        if one in met and other in met:
            yield _condition_error(f"cannot set {one}=True and {other}=true conditions")
    for final, forerunner in _FORERUNNERS:
        if final in met and forerunner not in met:
            yield _condition_error(f"cannot set {final}=True condition without the {forerunner}=true condition")
    if ended and "Complete" not in met:
        yield invalid(
            "status.completionTime", ended, "cannot set completionTime when there is no Complete=True condition"
        )
    elif not ended and "Complete" in met:
        yield required("status.completionTime", "completionTime is required for Complete jobs")
    if ended and ended < status.get("startTime", ""):
        yield invalid("status.completionTime", ended, "must be equal to or after `startTime`")
    if met & {"Complete", "Failed"}:
        for name in ("active", "terminating"):
            yield from between(status, "status", name, -INT32_MAX, 0, f"{name}>0 is invalid for finished job")
        if not (spec["suspend"] and spec.get("completions") == 0):
            yield from present(status, "status", "startTime", detail="startTime is required for finished job")
        if uncounted := status.get("uncountedTerminatedPods"):
            yield invalid("status.uncountedTerminatedPods", uncounted, "must be empty for finished job")
    if "ready" in status and status["ready"] > status.get("active", 0):
        yield invalid("status.ready", status["ready"], "cannot set more ready pods than active")
    if "completedIndexes" in status and spec["completionMode"] != "Indexed":
        yield invalid(
            "status.completedIndexes",
            status["completedIndexes"],
            "cannot set non-empty completedIndexes when non-indexed completion mode",
        )


def status_errors(new: Object, old: Object) -> Errors:
    status, before, spec = new["status"], old["status"], old["spec"]
    yield from count_errors(new, old)
    inherited = set(_state_errors(before, spec))
    yield from (problem for problem in _state_errors(status, spec) if problem not in inherited)
    for lost in sorted((_true_conditions(before) - _true_conditions(status)) & {"Complete", "Failed", "FailureTarget"}):
        yield _condition_error(f"cannot disable the terminal {lost}=True condition")
    can_shrink = spec["completionMode"] == "Indexed" and spec.get("completions") == spec["parallelism"]
    for name in ("failed",) if can_shrink else ("failed", "succeeded"):
        if status.get(name, 0) < before.get(name, 0):
            yield invalid(f"status.{name}", status.get(name, 0), f"cannot decrease the {name} counter")
    if "completionTime" in before:
        yield from unchanged(status, before, "status", "completionTime")
    if "startTime" in before and status.get("startTime") != before["startTime"] and not spec["suspend"]:
        yield required("status.startTime", "startTime cannot be removed for unsuspended job")
