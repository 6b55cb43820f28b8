"""apps/v1, ReplicationControllers and disruption budgets."""

from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    Errors,
    Rules,
    absent,
    entries,
    forbidden,
    invalid,
    not_negative,
    one_of,
    present,
    repeated,
    required,
    spelt,
    unchanged,
    unsupported,
    within,
    without,
)
from kubesim.apiserver.validation.pod_spec import template_errors
from kubesim.apiserver.validation.selectors import is_usable, label_selector_errors
from kubesim.apiserver.validation.volumes import claim_spec_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object, labels_of
from kubesim.kube.selectors import selector_from

MISMATCH = "`selector` does not match template `labels`"

_STATEFUL_SET_UPDATABLE = (
    *("replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit"),
    *("persistentVolumeClaimRetentionPolicy", "minReadySeconds"),
)
_RETENTION = ("Retain", "Delete")


def selects_template(spec: Object) -> bool:
    return selector_from(spec.get("selector")).matches(labels_of(spec["template"]))


def _long_running_errors(template: Object, kind: str) -> Errors:
    spec, path = template["spec"], "spec.template.spec"
    yield from one_of(spec, path, "restartPolicy", ("Always",))
    yield from absent(spec, path, "activeDeadlineSeconds", detail=f"activeDeadlineSeconds in {kind} is not Supported")


def _selected_template_errors(spec: Object, kind: str, template: Object | None = None) -> Errors:
    selector = spec["selector"]
    if selector is None:
        yield required("spec.selector")
    elif not selector:
        yield invalid("spec.selector", selector, f"empty selector is invalid for {kind}")
    yield from within(spec, "spec", "selector", label_selector_errors)
    if not is_usable(selector):
        yield invalid("spec.selector", selector, "" if template else "invalid label selector")
        return
    if not selects_template(spec):
        yield invalid("spec.template.metadata.labels", spec["template"]["metadata"].get("labels"), MISMATCH)
    yield from template_errors(template or spec["template"], "spec.template")


def _share(value: int | str) -> int:
    """The number in a count or a percentage; 0 for a malformed one."""
    return value if isinstance(value, int) else 0 if spelling.percent(value) or len(value) > 18 else int(value[:-1])


def _share_errors(owner: Object, path: str, *names: str) -> Errors:
    for name in names:
        is_text = isinstance(owner.get(name), str)
        yield from spelt(owner, path, name, spelling.percent) if is_text else not_negative(owner, path, name)


def _excess_errors(owner: Object, path: str, *names: str) -> Errors:
    for name in names:
        if isinstance(value := owner.get(name), str) and _share(value) > 100:
            yield invalid(f"{path}.{name}", value, "must not be greater than 100%")


def _replica_set_errors(replica_set: Object) -> Errors:
    spec = replica_set["spec"]
    yield from not_negative(spec, "spec", "replicas", "minReadySeconds")
    yield from _selected_template_errors(spec, "deployment")
    yield from _long_running_errors(spec["template"], "ReplicaSet") if is_usable(spec["selector"]) else ()


def _deployment_errors(deployment: Object) -> Errors:
    spec, path = deployment["spec"], "spec.strategy.rollingUpdate"
    yield from _replica_set_errors(deployment)
    strategy = spec["strategy"]
    if strategy["type"] == "RollingUpdate":
        rolling = strategy["rollingUpdate"]
        yield from _share_errors(rolling, path, "maxUnavailable", "maxSurge")
        if _share(rolling["maxUnavailable"]) == _share(rolling["maxSurge"]) == 0:
            yield invalid(f"{path}.maxUnavailable", rolling["maxUnavailable"], "may not be 0 when `maxSurge` is 0")
        yield from _excess_errors(rolling, path, "maxUnavailable")
    elif strategy["type"] != "Recreate":
        yield unsupported("spec.strategy", strategy, ("Recreate", "RollingUpdate"))
    elif "rollingUpdate" in strategy:
        yield forbidden(path, "may not be specified when strategy `type` is 'Recreate'")
    yield from not_negative(spec, "spec", "revisionHistoryLimit", "progressDeadlineSeconds")
    if spec["progressDeadlineSeconds"] <= spec.get("minReadySeconds", 0):
        why = "must be greater than minReadySeconds"
        yield invalid("spec.progressDeadlineSeconds", spec["progressDeadlineSeconds"], why)


def _daemon_set_errors(daemon_set: Object) -> Errors:
    spec, path = daemon_set["spec"], "spec.updateStrategy.rollingUpdate"
    yield from within(spec, "spec", "selector", label_selector_errors)
    if is_usable(spec["selector"]) and not selects_template(spec):
        yield invalid("spec.template.metadata.labels", spec["template"]["metadata"].get("labels"), MISMATCH)
    if spec["selector"] == {}:
        yield invalid("spec.selector", {}, "empty selector is invalid for daemonset")
    yield from template_errors(spec["template"], "spec.template")
    yield from _long_running_errors(spec["template"], "DaemonSet")
    yield from not_negative(spec, "spec", "minReadySeconds", "revisionHistoryLimit")
    strategy = spec["updateStrategy"]
    if strategy["type"] == "RollingUpdate":
        rolling = strategy["rollingUpdate"]
        yield from _share_errors(rolling, path, "maxUnavailable", "maxSurge")
        yield from _excess_errors(rolling, path, "maxUnavailable", "maxSurge")
        if _share(rolling["maxUnavailable"]) and _share(rolling["maxSurge"]):
            yield invalid(f"{path}.maxSurge", rolling["maxSurge"], "may not be set when maxUnavailable is non-zero")
        elif not _share(rolling["maxUnavailable"]) and not _share(rolling["maxSurge"]):
            yield required(f"{path}.maxUnavailable", "cannot be 0 when maxSurge is 0")
    elif strategy["type"] != "OnDelete":
        yield unsupported("spec.updateStrategy", strategy, ("RollingUpdate", "OnDelete"))


def _with_claim_volumes(spec: Object) -> Object:
    """The template as the StatefulSet's pods will have it."""
    names = dict.fromkeys(claim["metadata"].get("name", "") for claim in spec.get("volumeClaimTemplates", ()))
    template = spec["template"]
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]
    volumes += (volume for volume in template["spec"].get("volumes", ()) if volume["name"] not in names)
    return {**template, "spec": {**without(template["spec"], "hostname", "subdomain"), "volumes": volumes}}


def _stateful_set_errors(stateful_set: Object) -> Errors:
    spec = stateful_set["spec"]
    if spec["podManagementPolicy"] not in ("OrderedReady", "Parallel"):
        yield invalid("spec.podManagementPolicy", spec["podManagementPolicy"], "must be 'OrderedReady' or 'Parallel'")
    strategy, path = spec["updateStrategy"], "spec.updateStrategy"
    if strategy["type"] == "RollingUpdate":
        yield from not_negative(strategy.get("rollingUpdate", {}), f"{path}.rollingUpdate", "partition")
    elif strategy["type"] != "OnDelete":
        yield invalid(path, strategy, "must be 'RollingUpdate' or 'OnDelete'")
    elif "rollingUpdate" in strategy:
        why = "only allowed for updateStrategy 'RollingUpdate'"
        yield invalid(f"{path}.rollingUpdate", strategy["rollingUpdate"], why)
    for event in ("whenDeleted", "whenScaled"):
        name = "persistentVolumeClaimRetentionPolicy"
        yield from one_of(spec[name], f"spec.{name}", event, _RETENTION)
    yield from not_negative(spec, "spec", "replicas", "minReadySeconds")
    yield from not_negative(spec.get("ordinals", {}), "spec.ordinals", "start")
    yield from spelt(spec, "spec", "serviceName", syntax.dns_label) if spec["serviceName"] else ()
    yield from _selected_template_errors(spec, "statefulset", _with_claim_volumes(spec))
    yield from _long_running_errors(spec["template"], "StatefulSet")


def _claim_template_errors(stateful_set: Object) -> Errors:
    for claim, place in entries(stateful_set["spec"], "spec", "volumeClaimTemplates"):
        yield from claim_spec_errors(claim["spec"], f"{place}.spec")


def _stateful_set_change_errors(new: Object, old: Object) -> Errors:
    if without(new["spec"], *_STATEFUL_SET_UPDATABLE) != without(old["spec"], *_STATEFUL_SET_UPDATABLE):
        *others, last = (f"'{name}'" for name in _STATEFUL_SET_UPDATABLE)
        yield forbidden(
            "spec", f"updates to statefulset spec for fields other than {', '.join(others)} and {last} are forbidden"
        )


def _replication_controller_errors(controller: Object) -> Errors:
    spec = controller["spec"]
    yield from not_negative(spec, "spec", "minReadySeconds", "replicas")
    yield from present(spec, "spec", "selector")
    if (template := spec.get("template")) is None:
        yield required("spec.template")
        return
    if not spec.get("selector", {}).items() <= labels_of(template).items():
        yield invalid("spec.template.metadata.labels", template["metadata"].get("labels"), MISMATCH)
    yield from template_errors(template, "spec.template")
    yield from _long_running_errors(template, "ReplicationController")


def _selector_change_errors(new: Object, old: Object) -> list[FieldError]:
    return unchanged(new["spec"], old["spec"], "spec", "selector")


def count_errors(new: Object, old: Object) -> Errors:
    """Of a status made of counts."""
    status = new["status"]
    yield from not_negative(status, "status", *(name for name, value in status.items() if type(value) is int))
    for name in ("fullyLabeledReplicas", "updatedReplicas", "currentReplicas", "readyReplicas", "availableReplicas"):
        if name in status and status[name] > status.get("replicas", 0):
            yield invalid(f"status.{name}", status[name], "cannot be greater than status.replicas")
    if status.get("availableReplicas", 0) > status.get("readyReplicas", 0):
        ready = "status.readyReplicas" if new["kind"] == "StatefulSet" else "readyReplicas"
        yield invalid("status.availableReplicas", status.get("availableReplicas", 0), f"cannot be greater than {ready}")
    if "collisionCount" in old["status"] and status.get("collisionCount", 0) < old["status"]["collisionCount"]:
        yield invalid("status.collisionCount", status.get("collisionCount", 0), "cannot be decremented")


def _revision_errors(revision: Object) -> Errors:
    if revision["data"] is None:
        yield required("data", "data is mandatory")
    yield from not_negative(revision, "", "revision")


def _budget_errors(budget: Object) -> Errors:
    spec = budget["spec"]
    if "minAvailable" in spec and "maxUnavailable" in spec:
        yield invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set")
    yield from _share_errors(spec, "spec", "minAvailable", "maxUnavailable")
    yield from _excess_errors(spec, "spec", "minAvailable", "maxUnavailable")
    yield from within(spec, "spec", "selector", label_selector_errors)
    yield from one_of(spec, "spec", "unhealthyPodEvictionPolicy", ("AlwaysAllow", "IfHealthyBudget"))


def _budget_status_errors(new: Object, old: Object) -> Errors:
    status, kinds = new["status"], set[str]()
    for condition, place in entries(status, "status", "conditions"):
        yield from repeated(kinds, condition["type"], f"{place}.type")
        yield from spelt(condition, place, "type", syntax.qualified_name)
        yield from one_of(condition, place, "status", ("False", "True", "Unknown"))
        yield from present(condition, place, "lastTransitionTime", "reason")
    yield from not_negative(status, "status", "disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods")


RULES = {
    "replicationcontrollers": Rules(_replication_controller_errors, status=count_errors),
    "replicasets.apps": Rules(_replica_set_errors, _selector_change_errors, count_errors),
    "deployments.apps": Rules(_deployment_errors, _selector_change_errors, count_errors),
    "daemonsets.apps": Rules(_daemon_set_errors, _selector_change_errors, count_errors),
    "statefulsets.apps": Rules(_stateful_set_errors, _stateful_set_change_errors, count_errors, _claim_template_errors),
    "controllerrevisions.apps": Rules(
        creation=_revision_errors, change=lambda new, old: unchanged(new, old, "", "data")
    ),
    "poddisruptionbudgets.policy": Rules(_budget_errors, status=_budget_status_errors),
}
