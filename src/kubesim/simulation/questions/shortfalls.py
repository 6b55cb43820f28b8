"""The pods that a workload wants and has not made, which no list of Pending pods shows."""

from kubesim.kube.marks import is_dormant
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import DAEMON_SETS, DEPLOYMENTS, JOBS, STATEFUL_SETS
from kubesim.simulation.questions.additions import REPLICATED

_MADE = {
    DEPLOYMENTS.kind: "updatedReplicas",
    STATEFUL_SETS.kind: "updatedReplicas",
    DAEMON_SETS.kind: "updatedNumberScheduled",
}


def pods_not_made(workload: Object) -> int:
    """Of its present template. 0 for an object of any other kind."""
    kind, spec, status = workload["kind"], workload.get("spec", {}), workload.get("status", {})
    if is_dormant(workload) or (kind not in REPLICATED and kind != JOBS.kind):
        return 0
    if kind == JOBS.kind:
        if any(each["type"] in ("Complete", "Failed") for each in status.get("conditions", ())):
            return 0
        left = spec.get("completions", spec["parallelism"]) - status.get("succeeded", 0)
        wanted, made = min(spec["parallelism"], left), status.get("active", 0)
    else:
        wanted = spec.get("replicas", status.get("desiredNumberScheduled", 0))
        made = status.get(_MADE.get(kind, "replicas"), 0)
    return int(max(wanted - made, 0))


def held_back_by(workload: Object) -> str | None:
    """The field by which the workload itself asks that not all its pods be made."""
    spec = workload["spec"]
    fields = {
        "paused": spec.get("paused"),
        "suspend": spec.get("suspend"),
        "managedBy": spec.get("managedBy", "kubernetes.io/job-controller") != "kubernetes.io/job-controller",
        "updateStrategy.type": dig(spec, "updateStrategy", "type") == "OnDelete",
        "updateStrategy.rollingUpdate.partition": dig(spec, "updateStrategy", "rollingUpdate", "partition"),
    }
    return next((f"spec.{name}" for name, is_set in fields.items() if is_set), None)
