"""What a Job's spec says about its pods and about its end."""

from typing import NamedTuple

from kubesim.controllers.workloads.indexes import Indexes
from kubesim.controllers.workloads.pods import container_statuses
from kubesim.kube.names import JOB_TRACKING
from kubesim.kube.objects import Object, annotations_of, condition_of, dig, key_of
from kubesim.kube.selectors import as_int64

COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
INDEX_FAILURES = "batch.kubernetes.io/job-index-failure-count"
_OWN_MANAGER = "kubernetes.io/job-controller"


class Verdict(NamedTuple):
    """How a Job ends. The condition of this type comes first; the final one follows when the last pod has stopped."""

    type: str  # SuccessCriteriaMet or FailureTarget
    reason: str
    message: str

    @property
    def is_success(self) -> bool:
        return self.type == "SuccessCriteriaMet"


def failure(reason: str, message: str) -> Verdict:
    return Verdict("FailureTarget", reason, message)


def true_condition(job: Object, *types: str) -> Object | None:
    conditions = (condition_of(job, each) for each in types)
    return next((each for each in conditions if each and each["status"] == "True"), None)


def final_condition(job: Object) -> Object | None:
    return true_condition(job, "Complete", "Failed")


def is_managed_elsewhere(job: Object) -> bool:
    return bool(job["spec"].get("managedBy", _OWN_MANAGER) != _OWN_MANAGER)


def is_indexed(job: Object) -> bool:
    return bool(job["spec"].get("completionMode") == "Indexed")


def waits_for_termination(job: Object) -> bool:
    """Whether a deleted pod is neither counted nor replaced until it has stopped."""
    return job["spec"].get("podReplacementPolicy") == "Failed" or "podFailurePolicy" in job["spec"]


def is_tracked(pod: Object) -> bool:
    return JOB_TRACKING in pod["metadata"].get("finalizers", ())


def index_of(job: Object, pod: Object) -> int | None:
    index = as_int64(annotations_of(pod).get(COMPLETION_INDEX, "")) if is_indexed(job) else None
    return index if index is not None and 0 <= index < job["spec"]["completions"] else None


def earlier_failures(pod: Object) -> int:
    return as_int64(annotations_of(pod).get(INDEX_FAILURES, "")) or 0


def failure_action(job: Object, pod: Object) -> tuple[str, str]:
    """What the pod failure policy does about a failed pod, and the message for a Job that fails by it."""
    name = "/".join(key_of(pod))
    for position, rule in enumerate(dig(job, "spec", "podFailurePolicy", "rules") or ()):
        matching = f"matching {rule['action']} rule at index {position}"
        if codes := rule.get("onExitCodes"):
            for status in container_statuses(pod):
                code = dig(status, "state", "terminated", "exitCode")
                is_named = codes.get("containerName", status["name"]) == status["name"]
                if code and is_named and (code in codes["values"]) == (codes["operator"] == "In"):
                    subject = f"Container {status['name']} for pod {name}"
                    return rule["action"], f"{subject} failed with exit code {code} {matching}"
        for pattern in rule.get("onPodConditions") or ():
            if dig(condition_of(pod, pattern["type"]), "status") == pattern.get("status", "True"):
                return rule["action"], f"Pod {name} has condition {pattern['type']} {matching}"
    return "Count", ""


def failures_so_far(job: Object, pod: Object) -> int:
    """Of its index, this failed pod included."""
    return earlier_failures(pod) + (failure_action(job, pod)[0] != "Ignore")


def verdict_on_indexes(job: Object, completed: Indexes, failed: Indexes) -> Verdict | None:
    spec = job["spec"]
    if len(failed) > spec.get("maxFailedIndexes", len(failed)):
        return failure("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes")
    if failed and len(failed) + len(completed) >= spec["completions"]:
        return failure("FailedIndexes", "Job has failed indexes")
    for position, rule in enumerate(dig(spec, "successPolicy", "rules") or ()):
        listed = Indexes(rule.get("succeededIndexes", f"0-{spec['completions']}"), spec["completions"])
        if completed and completed.shared_with(listed) >= rule.get("succeededCount", len(listed)):
            return Verdict("SuccessCriteriaMet", "SuccessPolicy", f"Matched rules at index {position}")
    return None
