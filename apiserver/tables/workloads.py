"""The columns of the kinds that make, protect and scale pods."""

from kubesim.apiserver.tables.columns import (
    AGE,
    NAME,
    NONE,
    UNKNOWN,
    UNSET,
    Column,
    age,
    column,
    count,
    duration,
    field,
    labels_text,
    selector_text,
)
from kubesim.kube.clock import parse_timestamp
from kubesim.kube.objects import Object, condition_of, controller_of, dig, is_terminating


def _containers(template: str, *, wide: bool = True) -> list[Column]:
    path = [*template.split("."), "spec", "containers"]

    def of(name: str, key: str) -> Column:
        return column(name, lambda obj: ",".join(each.get(key, "") for each in dig(obj, *path) or ()), wide=wide)

    return [of("Containers", "name"), of("Images", "image")]


def _selector(path: str) -> Column:
    return column("Selector", lambda obj: selector_text(dig(obj, *path.split("."))), wide=True)


def _number(name: str, path: str) -> Column:
    return field(name, path, 0, "integer")


def _job_status(job: Object) -> str:
    def first_true(*conditions: str) -> str | None:
        return next((each for each in conditions if dig(condition_of(job, each), "status") == "True"), None)

    unfinished = (
        "Terminating" if is_terminating(job) else first_true("Suspended", "FailureTarget", "SuccessCriteriaMet")
    )
    return first_true("Complete", "Failed") or unfinished or "Running"


def _completions(job: Object) -> str:
    spec, succeeded = job["spec"], job["status"].get("succeeded", 0)
    if "completions" in spec:
        return f"{succeeded}/{spec['completions']}"
    return f"{succeeded}/1 of {spec['parallelism']}" if spec.get("parallelism", 0) > 1 else f"{succeeded}/1"


def _job_duration(job: Object, now: float) -> str:
    start, end = job["status"].get("startTime"), job["status"].get("completionTime")
    return duration((parse_timestamp(end) if end else now) - parse_timestamp(start)) if start else ""


def _last_schedule(cron_job: Object, now: float) -> str:
    return age(last, now) if (last := dig(cron_job, "status", "lastScheduleTime")) else NONE


def _controller(revision: Object) -> str:
    if (owner := controller_of(revision)) is None:
        return NONE
    group = owner["apiVersion"].rpartition("/")[0]
    return f"{owner['kind'].lower()}{group and '.'}{group}/{owner['name']}"


def _metric(wanted: Object, measured: Object) -> str:
    source = wanted["type"][:1].lower() + wanted["type"][1:]
    target, current = dig(wanted, source, "target") or {}, dig(measured, source, "current") or {}
    key = next((each for each in ("averageValue", "averageUtilization") if each in target), "value")
    unit = "%" if key == "averageUtilization" else ""
    text = f"{f'{current[key]}{unit}' if key in current else UNKNOWN}/{target.get(key, '<auto>')}{unit}"
    if source in ("resource", "containerResource"):
        return f"{dig(wanted, source, 'name')}: {text}"
    return f"{text} (avg)" if key == "averageValue" and source != "pods" else text


def _targets(autoscaler: Object) -> str:
    spec, status = autoscaler["spec"], autoscaler["status"]
    metrics, measured = spec.get("metrics", ()), dict(enumerate(status.get("currentMetrics") or ()))
    shown = ", ".join(_metric(each, measured.get(position, {})) for position, each in enumerate(metrics[:2]))
    return f"{shown} + {len(metrics) - 2} more..." if len(metrics) > 2 else shown or NONE


_READY = column("Ready", lambda obj: f"{obj['status'].get('readyReplicas', 0)}/{obj['spec'].get('replicas', 0)}")
_REPLICAS = [
    _number("Desired", "spec.replicas"),
    _number("Current", "status.replicas"),
    _number("Ready", "status.readyReplicas"),
]
_TEMPLATE = _containers("spec.template")
_SELECTOR = _selector("spec.selector")

TABLES: dict[str, list[Column]] = {
    "PodTemplate": [
        NAME,
        *_containers("template", wide=False),
        column("Pod Labels", lambda obj: labels_text(dig(obj, "template", "metadata", "labels"))),
    ],
    "ReplicationController": [
        NAME,
        *_REPLICAS,
        AGE,
        *_TEMPLATE,
        column("Selector", lambda obj: labels_text(obj["spec"].get("selector")), wide=True),
    ],
    "ReplicaSet": [NAME, *_REPLICAS, AGE, *_TEMPLATE, _SELECTOR],
    "Deployment": [
        NAME,
        _READY,
        field("Up-to-date", "status.updatedReplicas", 0),
        field("Available", "status.availableReplicas", 0),
        AGE,
        *_TEMPLATE,
        _SELECTOR,
    ],
    "StatefulSet": [NAME, _READY, AGE, *_TEMPLATE],
    "DaemonSet": [
        NAME,
        _number("Desired", "status.desiredNumberScheduled"),
        _number("Current", "status.currentNumberScheduled"),
        _number("Ready", "status.numberReady"),
        _number("Up-to-date", "status.updatedNumberScheduled"),
        _number("Available", "status.numberAvailable"),
        column("Node Selector", lambda obj: labels_text(dig(obj, "spec", "template", "spec", "nodeSelector"))),
        AGE,
        *_TEMPLATE,
        _SELECTOR,
    ],
    "ControllerRevision": [NAME, column("Controller", _controller), field("Revision", "revision", 0), AGE],
    "Job": [
        NAME,
        column("Status", _job_status),
        column("Completions", _completions),
        Column("Duration", _job_duration),
        AGE,
        *_TEMPLATE,
        _SELECTOR,
    ],
    "CronJob": [
        NAME,
        field("Schedule", "spec.schedule"),
        field("Timezone", "spec.timeZone", NONE),
        column("Suspend", lambda obj: str(obj["spec"].get("suspend", UNSET)), "boolean"),
        count("Active", "status.active", "integer"),
        Column("Last Schedule", _last_schedule),
        AGE,
        *_containers("spec.jobTemplate.spec.template"),
        _selector("spec.jobTemplate.spec.selector"),
    ],
    "PodDisruptionBudget": [
        NAME,
        column("Min Available", lambda obj: str(obj["spec"].get("minAvailable", "N/A"))),
        column("Max Unavailable", lambda obj: str(obj["spec"].get("maxUnavailable", "N/A"))),
        _number("Allowed Disruptions", "status.disruptionsAllowed"),
        AGE,
    ],
    "HorizontalPodAutoscaler": [
        NAME,
        column("Reference", lambda obj: "{kind}/{name}".format(**obj["spec"]["scaleTargetRef"])),
        column("Targets", _targets),
        column("MinPods", lambda obj: str(obj["spec"].get("minReplicas", UNSET))),
        field("MaxPods", "spec.maxReplicas", 0),
        field("Replicas", "status.currentReplicas", 0),
        AGE,
    ],
}
