"""Defaults of the kinds that make pods."""

from kubesim.apiserver.defaults.filling import Defaulter, fill, filling
from kubesim.kube.objects import Object, dig

INT32_MAX = 2**31 - 1
TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"


def _deployment(spec: Object) -> None:
    fill(spec, replicas=1, revisionHistoryLimit=10, progressDeadlineSeconds=600)
    strategy = spec["strategy"]
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": "25%", "maxSurge": "25%", **strategy.get("rollingUpdate", {})}


def _daemon_set(daemon_set: Object) -> None:
    daemon_set["metadata"].setdefault("annotations", {}).setdefault(TEMPLATE_GENERATION, "0")
    spec = daemon_set["spec"]
    fill(spec, revisionHistoryLimit=10)
    strategy = spec["updateStrategy"]
    if strategy.setdefault("type", "RollingUpdate") == "RollingUpdate":
        strategy["rollingUpdate"] = {"maxUnavailable": 1, "maxSurge": 0, **strategy.get("rollingUpdate", {})}


def _stateful_set(spec: Object) -> None:
    fill(spec, replicas=1, revisionHistoryLimit=10, podManagementPolicy="OrderedReady")
    fill(spec.setdefault("persistentVolumeClaimRetentionPolicy", {}), whenDeleted="Retain", whenScaled="Retain")
    strategy = spec["updateStrategy"]
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {})
    if strategy["type"] == "RollingUpdate" and "rollingUpdate" in strategy:
        fill(strategy["rollingUpdate"], partition=0)
    for claim in spec.get("volumeClaimTemplates", ()):
        claim.update(kind="PersistentVolumeClaim", apiVersion="v1")


def _replication_controller(controller: Object) -> None:
    spec = controller["spec"]
    fill(spec, replicas=1)
    if labels := dig(spec, "template", "metadata", "labels"):
        spec.setdefault("selector", dict(labels))
        controller["metadata"].setdefault("labels", dict(labels))


def _job(job: Object) -> None:
    """A CronJob's template gets none of these."""
    spec = job["spec"]
    if "completions" not in spec and "parallelism" not in spec:
        spec["completions"] = 1
    fill(spec, parallelism=1, backoffLimit=INT32_MAX if "backoffLimitPerIndex" in spec else 6)
    spec.setdefault("completionMode", "NonIndexed")
    spec.setdefault("podReplacementPolicy", "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed")
    fill(spec, suspend=False, manualSelector=False)
    if labels := spec["template"]["metadata"].get("labels"):
        job["metadata"].setdefault("labels", dict(labels))


DEFAULTS: dict[str, Defaulter] = {
    "apps.v1.DeploymentSpec": _deployment,
    "apps.v1.DaemonSet": _daemon_set,
    "apps.v1.StatefulSetSpec": _stateful_set,
    "apps.v1.ReplicaSetSpec": filling(replicas=1),
    "core.v1.ReplicationController": _replication_controller,
    "batch.v1.Job": _job,
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": lambda pattern: pattern.update(
        status=pattern["status"] or "True"
    ),
    "batch.v1.CronJobSpec": filling(
        concurrencyPolicy="Allow", suspend=False, successfulJobsHistoryLimit=3, failedJobsHistoryLimit=1
    ),
}
