"""What is done to both clusters. Each `check` lets the cluster settle, and then takes down its objects."""

from kubesim.kube.resources import (
    CRON_JOBS,
    DAEMON_SETS,
    DEPLOYMENTS,
    JOBS,
    PODS,
    REPLICA_SETS,
    REPLICATION_CONTROLLERS,
    RESOURCE_QUOTAS,
    STATEFUL_SETS,
)
from tools.conformance.workloads.manifests import (
    claim_template,
    cron_job,
    daemon_set,
    deployment,
    job,
    manifest,
    new_template,
    replica_set,
    rolling,
    stateful_set,
    template,
)

SCRIPTS = {}
FAILS = {"annotations": {"kubesim.io/exit-code": "3"}}
LINGERS = {"annotations": {"kubesim.io/run-for": "1h"}}


def script(function):
    SCRIPTS[function.__name__.replace("_", "-")] = function
    return function


@script
def scale(run):
    run.create(deployment("web", 3))
    run.check("created", most=3)
    run.set(DEPLOYMENTS, "web", replicas=8)
    run.check("scaled up", most=8, least=3)
    run.delete(PODS, run.pod_names()[0])
    run.check("a lost pod is replaced", most=8, least=7)
    run.set(DEPLOYMENTS, "web", replicas=2)
    run.check("scaled down", least=2)
    run.set(DEPLOYMENTS, "web", replicas=0)
    run.check("scaled to nothing")


@script
def rolling_update(run):
    run.create(deployment("web", 10, revisionHistoryLimit=1))
    run.check("created")
    run.patch(DEPLOYMENTS, "web", new_template("web", "app:2"))
    run.check("by a quarter", most=13, least=8)
    run.set(DEPLOYMENTS, "web", strategy=rolling(maxSurge=1, maxUnavailable=0), template=template("web", "app:3"))
    run.check("by surge alone, and the history is cut", most=11, least=10)
    run.set(DEPLOYMENTS, "web", strategy=rolling(maxSurge=0, maxUnavailable=2), template=template("web", "app:4"))
    run.check("without surge", most=10, least=8)


@script
def recreate_and_pause(run):
    run.create(deployment("web", 4, strategy={"type": "Recreate"}))
    run.check("created")
    run.patch(DEPLOYMENTS, "web", new_template("web", "app:2"))
    run.check("recreated", most=4)
    run.set(DEPLOYMENTS, "web", paused=True, replicas=5, template=template("web", "app:3"))
    run.check("paused: it scales but does not roll", least=4)
    run.set(DEPLOYMENTS, "web", paused=False)
    run.check("resumed", most=5)


@script
def rollout_that_cannot_fit(run):
    run.create(deployment("web", 10, strategy=rolling(maxSurge=3, maxUnavailable=2)))
    run.check("created")
    run.patch(DEPLOYMENTS, "web", new_template("web", "app:2", cpu="1000"))
    run.check("stuck", most=13, least=8)
    run.set(DEPLOYMENTS, "web", replicas=15)
    run.check("scaled in proportion", most=18, least=8)
    run.set(DEPLOYMENTS, "web", replicas=6)
    run.check("scaled down in proportion", least=4)
    run.set(DEPLOYMENTS, "web", progressDeadlineSeconds=1)
    run.check("past its deadline", seconds=4)
    run.set(DEPLOYMENTS, "web", progressDeadlineSeconds=600, template=template("web", "app:3"))
    run.check("mended by a third version", most=9, least=4)


@script
def rollback(run):
    run.create(deployment("web", 4))
    run.check("created")
    cause = {"metadata": {"annotations": {"kubernetes.io/change-cause": "second"}}}
    run.patch(DEPLOYMENTS, "web", {**cause, **new_template("web", "app:2")})
    run.check("updated", most=5, least=3)
    for image in ("app:1", "app:2", "app:1"):
        run.patch(DEPLOYMENTS, "web", new_template("web", image))
        run.check(f"back to {image}", most=5, least=3)


@script
def drain_under_a_budget(run):
    run.cordon(1, 2)
    budget = manifest(
        "policy/v1", "PodDisruptionBudget", "web", minAvailable=3, selector={"matchLabels": {"app": "web"}}
    )
    run.create(deployment("web", 4), budget)
    run.check("all on one node")
    run.cordon(0)
    run.evict_from(0)
    run.check("one goes, and has nowhere to run", most=4, least=3)
    run.evict_from(0)
    run.check("the budget refuses the rest", most=4, least=3)
    run.cordon(1, 2, on=False)
    for left in (3, 2, 1, 0):
        run.check(f"{left} left", most=4, least=3)
        run.evict_from(0)


@script
def cascading_deletes(run):
    run.create(deployment("back", 2), deployment("fore", 2), deployment("orphan", 2))
    run.check("created")
    for name, policy in (("back", "Background"), ("fore", "Foreground"), ("orphan", "Orphan")):
        run.delete(DEPLOYMENTS, name, propagation=policy)
    run.check("only the orphans stay", least=2)
    run.create(deployment("orphan", 3))
    run.check("the ReplicaSet is adopted", most=3, least=2)


@script
def adoption_and_release(run):
    run.create(*({"apiVersion": "v1", "kind": "Pod", **_named(template("web"), name)} for name in ("a", "b", "c")))
    run.check("bare pods")
    run.create(replica_set("web", 3))
    run.check("adopted", most=3, least=3)
    run.patch(PODS, "a", {"metadata": {"labels": {"app": "other"}}})
    run.patch(PODS, "c", {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "9"}}})
    run.check("released and replaced", most=4)
    run.set(REPLICA_SETS, "web", replicas=1)
    run.check("the costliest stays")
    run.create(manifest("v1", "ReplicationController", "old", replicas=2, template=template("other")))
    run.check("a ReplicationController adopts too")
    run.delete(REPLICATION_CONTROLLERS, "old", propagation="Background")
    run.check("and takes its pods with it")


@script
def refused_by_quota(run):
    run.create(manifest("v1", "ResourceQuota", "few", hard={"pods": "2"}))
    run.check("the quota is counted")
    run.create(deployment("web", 5))
    run.check("refused", most=2)
    run.delete(RESOURCE_QUOTAS, "few")
    run.set(DEPLOYMENTS, "web", replicas=6)
    run.check("admitted", most=6, least=2)


@script
def ordered_stateful_set(run):
    run.create(stateful_set("db", 3, volumeClaimTemplates=[claim_template("data", storageClassName=run.name)]))
    run.check("created", most=3)
    run.set(STATEFUL_SETS, "db", updateStrategy=rolling(partition=2), template=template("db", "app:2"))
    run.check("updated above the partition", most=3, least=2)
    run.delete(PODS, "db-0")
    run.check("a pod below it comes back as it was", most=3, least=2)
    run.set(STATEFUL_SETS, "db", updateStrategy=rolling(partition=0))
    run.check("updated", most=3, least=2)
    run.patch(STATEFUL_SETS, "db", new_template("db", "app:1"))
    run.check("rolled back", most=3, least=2)
    run.set(STATEFUL_SETS, "db", replicas=2)
    run.check("claims outlive their pods", least=2)
    run.set(STATEFUL_SETS, "db", persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete", "whenDeleted": "Delete"})
    run.check("the set owns the claims of its pods", least=2)
    run.set(STATEFUL_SETS, "db", replicas=1)
    run.check("a claim goes with its pod", least=1)
    run.delete(STATEFUL_SETS, "db")
    run.check("and with the set")


@script
def stuck_stateful_sets(run):
    big = {"cpu": "1000"}
    run.create(stateful_set("ordered", 3, big), stateful_set("all", 3, big, podManagementPolicy="Parallel"))
    run.create(stateful_set("late", 2, ordinals={"start": 5}, updateStrategy={"type": "OnDelete"}))
    run.check("only a parallel set goes on past a Pending pod")
    for name in ("ordered", "all", "late"):
        run.patch(STATEFUL_SETS, name, new_template(name, "app:2"))
    run.check("and only it is mended by an update")
    for name in ("ordered-0", "late-5", "late-6"):
        run.delete(PODS, name)
    run.check("the others when their pods are deleted")


@script
def stateful_adoption(run):
    run.create(*({"apiVersion": "v1", "kind": "Pod", **_named(template("db"), name)} for name in ("db-0", "db-x")))
    run.check("bare pods")
    run.create(stateful_set("db", 2, updateStrategy={"type": "OnDelete"}))
    run.check("the numbered one is adopted and labelled", most=3, least=2)


@script
def slow_rollouts(run):
    run.create(deployment("web", 2, minReadySeconds=3), stateful_set("db", 2, minReadySeconds=3))
    run.create(daemon_set("agent", minReadySeconds=3))
    run.check("created", most=7, seconds=8)
    for resource, name in ((DEPLOYMENTS, "web"), (STATEFUL_SETS, "db"), (DAEMON_SETS, "agent")):
        run.patch(resource, name, new_template(name, "app:2"))
    run.check("updated", most=8, least=5, seconds=15)


@script
def daemons(run):
    run.taint(2, "NoSchedule")
    run.create(daemon_set("agent", revisionHistoryLimit=1))
    run.check("created", most=2)
    run.taint(2, None)
    run.cordon(0)
    run.check("a taint is lifted", most=3, least=2)
    run.patch(DAEMON_SETS, "agent", new_template("agent", "app:2", hostNetwork=True))
    run.check("updated one by one", most=3, least=2)
    surging = rolling(maxSurge=1, maxUnavailable=0)
    run.set(DAEMON_SETS, "agent", updateStrategy=surging, template=template("agent", "app:3", hostNetwork=False))
    run.check("updated by surge", most=4, least=3)
    run.taint(1, "NoSchedule")
    run.taint(2, "NoExecute")
    run.check("one is misscheduled and one removed", least=2)
    run.taint(1, None)
    run.taint(2, None)
    run.check("both nodes are back", most=3, least=2)


@script
def daemons_that_cannot_fit(run):
    run.create(daemon_set("agent"))
    run.check("created")
    run.patch(DAEMON_SETS, "agent", new_template("agent", "app:2", cpu="1000"))
    run.check("stuck at the first node", most=3, least=2, name_nodes=False)
    run.patch(DAEMON_SETS, "agent", new_template("agent", "app:1"))
    run.check("rolled back", most=3, least=2, name_nodes=False)


@script
def jobs(run):
    run.create(job("many", completions=5, parallelism=2))
    run.check("completions", most=2, seconds=8)
    run.create(job("indexed", completions=4, parallelism=2, completionMode="Indexed"), job("queue", parallelism=2))
    run.check("indexed, and a work queue", most=4, seconds=6)
    run.set(JOBS, "many", ttlSecondsAfterFinished=0)
    run.delete(JOBS, "queue", propagation="Background")
    run.delete(JOBS, "indexed", propagation="Orphan")
    run.check("expired, deleted and orphaned")


@script
def failing_jobs(run):
    fail_job = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [3]}}]}
    run.create(job("retried", FAILS, backoffLimit=1), job("policy", FAILS, podFailurePolicy=fail_job))
    run.create(job("by-index", FAILS, completions=2, parallelism=2, completionMode="Indexed", backoffLimitPerIndex=1))
    run.create(job("late", LINGERS, activeDeadlineSeconds=5))
    run.check("each fails for its own reason", seconds=20)


@script
def job_policies(run):
    indexed = {"completions": 3, "parallelism": 1, "completionMode": "Indexed"}
    fail_index = {"rules": [{"action": "FailIndex", "onExitCodes": {"operator": "NotIn", "values": [1]}}]}
    run.create(job("leader", successPolicy={"rules": [{"succeededIndexes": "0"}]}, **indexed))
    run.create(job("few", FAILS, backoffLimitPerIndex=5, maxFailedIndexes=1, podFailurePolicy=fail_index, **indexed))
    run.check("one succeeds early and one fails early", seconds=10)


@script
def suspended_job(run):
    run.create(job("work", LINGERS, parallelism=3, completions=3, suspend=True))
    run.check("created suspended", most=0)
    run.set(JOBS, "work", suspend=False)
    run.check("resumed", most=3)
    run.set(JOBS, "work", parallelism=2)
    run.check("narrowed", least=2)
    run.delete(PODS, run.pod_names()[0])
    run.check("a deleted pod counts as failed", most=2, seconds=13)
    run.set(JOBS, "work", suspend=True)
    run.check("suspended again")


@script
def cron(run):
    run.create(cron_job("tick", "* * * * *", LINGERS, concurrencyPolicy="Forbid"))
    run.check("the second run is forbidden", most=1, seconds=123)
    run.delete(CRON_JOBS, "tick")
    run.check("deleted")


def _named(pod, name):
    return {**pod, "metadata": {**pod["metadata"], "name": name}}
