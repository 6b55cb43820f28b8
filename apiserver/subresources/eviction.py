"""Evicting a pod: a deletion that its disruption budget must allow."""

from dataclasses import replace

from kubesim.apiserver.admission import Review
from kubesim.apiserver.deletion import read_options
from kubesim.apiserver.intake import read_as
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.request import Reply, Request, success
from kubesim.kube import writes
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object, condition_of, dig, is_terminating, labels_of, with_condition, with_metadata
from kubesim.kube.resources import DISRUPTION_BUDGETS
from kubesim.kube.selectors import selector_from

MAX_DISRUPTED_PODS = 2000
_RETRY_SECONDS = 10
_TARGETED = {
    "type": "DisruptionTarget",
    "status": "True",
    "lastProbeTime": None,
    "reason": "EvictionByEvictionAPI",
    "message": "Eviction API: evicting",
}
_SPENT = {"type": "DisruptionAllowed", "status": "False", "reason": "InsufficientPods", "message": ""}


def evict(registry: Registry, request: Request) -> Reply:
    # The older version is the same in all but name, and this one endpoint still takes it.
    version = "policy/v1beta1" if dig(request.body, "apiVersion") == "policy/v1beta1" else "policy/v1"
    eviction = read_as(request, request.body, version, "policy.v1.Eviction")
    if eviction["metadata"].get("name") != request.name:
        raise ApiError.bad_request("name in URL does not match name in Eviction object")
    registry.admission.mutate(Review("create", request, eviction, None))
    options = read_options(eviction.get("deleteOptions"))
    dry_run = request.dry_run or "dryRun" in options
    pod = registry.existing(request).obj
    deletion = replace(request, verb="delete", subresource="", body=options, dry_run=True)
    with registry.store.transaction(keep=not dry_run):
        if budget := _budget_to_charge(registry, pod):
            _charge(registry, budget, request.name)
        registry.handle(deletion)  # Tries the preconditions before the condition below changes the pod's version.
        if not dry_run:
            conditions = with_condition(pod["status"].get("conditions"), _TARGETED, registry.now())
            if conditions != pod["status"].get("conditions"):
                registry.save(
                    request, {**with_metadata(pod), "status": {**pod["status"], "conditions": conditions}}, pod
                )
            registry.handle(replace(deletion, body={**options, "preconditions": None}, dry_run=False))
    return Reply(201, success(code=201))


def _budget_to_charge(registry: Registry, pod: Object) -> Object | None:
    if pod["status"].get("phase") in ("Pending", "Succeeded", "Failed") or is_terminating(pod):
        return None
    budgets = (each.obj for each in registry.store.records(DISRUPTION_BUDGETS.name, pod["metadata"]["namespace"]))
    covering = [each for each in budgets if selector_from(each["spec"].get("selector")).matches(labels_of(pod))]
    if len(covering) > 1:
        why = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."
        raise ApiError(500, "", why)
    if not covering:
        return None
    budget = covering[0]
    if dig(condition_of(pod, "Ready"), "status") == "True":
        return budget
    always = budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    return None if always or budget["status"]["currentHealthy"] >= budget["status"]["desiredHealthy"] > 0 else budget


def _charge(registry: Registry, budget: Object, pod_name: str) -> None:
    name, status = budget["metadata"]["name"], budget["status"]
    observed, allowed = status.get("observedGeneration", 0), status["disruptionsAllowed"]
    if observed < budget["metadata"].get("generation", 1):
        raise _refusal(f"{name} is still being processed by the server.", retryAfterSeconds=_RETRY_SECONDS)
    if len(status.get("disruptedPods", ())) > MAX_DISRUPTED_PODS:
        why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller"
        raise ApiError.forbidden(DISRUPTION_BUDGETS._replace(plural="poddisruptionbudget"), name, why)
    if allowed <= 0:
        raise _refusal(
            f"{name} needs {status['desiredHealthy']} healthy pods and has {status['currentHealthy']} currently"
        )
    changes: Object = {"disruptionsAllowed": allowed - 1, "disruptedPods": {pod_name: registry.now()}}
    if allowed == 1:
        spent = {**_SPENT, "observedGeneration": observed}
        changes["conditions"] = with_condition(status.get("conditions"), spent, registry.now())
    registry.perform(writes.patch(DISRUPTION_BUDGETS, budget, {"status": changes}, "status"), "kube-apiserver")


def _refusal(why: str, **details: int) -> ApiError:
    causes = [{"reason": "DisruptionBudget", "message": f"The disruption budget {why}"}]
    message = "Cannot evict pod as it would violate the pod's disruption budget."
    return ApiError(429, "TooManyRequests", message, {"causes": causes, **details})
