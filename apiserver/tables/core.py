"""The columns of nodes, events, configuration and the kinds that steer scheduling."""

from kubesim.apiserver.tables.columns import AGE, NAME, NONE, UNKNOWN, Column, age, column, count, field, listed
from kubesim.kube.objects import Object, condition_of, dig, is_terminating, labels_of

_ROLE_PREFIX = "node-role.kubernetes.io/"


def _node_status(node: Object) -> str:
    ready = condition_of(node, "Ready")
    state = "Unknown" if ready is None else "Ready" if ready["status"] == "True" else "NotReady"
    return f"{state},SchedulingDisabled" if node["spec"].get("unschedulable") else state


def _roles(node: Object) -> str:
    labels = labels_of(node)
    roles = {key.removeprefix(_ROLE_PREFIX) for key in labels if key.startswith(_ROLE_PREFIX)}
    return listed(sorted({*roles, labels.get("kubernetes.io/role", "")} - {""}))


def _address(name: str, kind: str) -> Column:
    def first(node: Object) -> str:
        return next((each["address"] for each in node["status"].get("addresses", ()) if each["type"] == kind), NONE)

    return column(name, first, wide=True)


def _first_seen(event: Object, now: float) -> str:
    return age(event.get("firstTimestamp") or event.get("eventTime"), now)


def _last_seen(event: Object, now: float) -> str:
    last = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp")
    return age(last, now) if last else _first_seen(event, now)


def _subject(event: Object) -> str:
    subject = event["involvedObject"]
    kind = str(subject.get("kind", "")).lower()
    return f"{kind}/{subject['name']}" if "name" in subject else kind


def _source(event: Object) -> str:
    component = dig(event, "source", "component") or event.get("reportingComponent", "")
    instance = dig(event, "source", "host") or event.get("reportingInstance")
    return f"{component}, {instance}" if instance else str(component)


def _quota_use(name: str, *, of_limits: bool) -> Column:
    def text(quota: Object) -> str:
        hard, used = (dig(quota, "status", part) or {} for part in ("hard", "used"))
        keys = (key for key in sorted(hard) if key.startswith("limits.") == of_limits)
        return ", ".join(f"{key}: {used.get(key, 0)}/{hard[key]}" for key in keys)

    return column(name, text)


def _claim_state(claim: Object) -> str:
    states = ["deleted"] if is_terminating(claim) else []
    if dig(claim, "status", "allocation") is not None:
        states += ["allocated", "reserved"] if dig(claim, "status", "reservedFor") else ["allocated"]
    return listed(states, "pending")


TABLES: dict[str, list[Column]] = {
    "Node": [
        NAME,
        column("Status", _node_status),
        column("Roles", _roles),
        AGE,
        field("Version", "status.nodeInfo.kubeletVersion"),
        _address("Internal-IP", "InternalIP"),
        _address("External-IP", "ExternalIP"),
        field("OS-Image", "status.nodeInfo.osImage", UNKNOWN, wide=True),
        field("Kernel-Version", "status.nodeInfo.kernelVersion", UNKNOWN, wide=True),
        field("Container-Runtime", "status.nodeInfo.containerRuntimeVersion", UNKNOWN, wide=True),
    ],
    "Event": [
        Column("Last Seen", _last_seen),
        field("Type", "type"),
        field("Reason", "reason"),
        column("Object", _subject),
        field("Subobject", "involvedObject.fieldPath", wide=True),
        column("Source", _source, wide=True),
        column("Message", lambda event: event.get("message", "").strip()),
        Column("First Seen", _first_seen, priority=1),
        column("Count", lambda event: dig(event, "series", "count") or event.get("count", 1), wide=True),
        NAME._replace(priority=1),
    ],
    "Namespace": [NAME, field("Status", "status.phase"), AGE],
    "ConfigMap": [NAME, column("Data", lambda obj: len(obj.get("data", ())) + len(obj.get("binaryData", ()))), AGE],
    "Secret": [NAME, field("Type", "type"), count("Data", "data"), AGE],
    "ServiceAccount": [NAME, count("Secrets", "secrets"), AGE],
    "ResourceQuota": [NAME, _quota_use("Request", of_limits=False), _quota_use("Limit", of_limits=True), AGE],
    "Lease": [NAME, field("Holder", "spec.holderIdentity"), AGE],
    "RuntimeClass": [NAME, field("Handler", "handler"), AGE],
    "PriorityClass": [
        NAME,
        field("Value", "value", 0, "integer"),
        field("Global-Default", "globalDefault", False, "boolean"),
        AGE,
        field("PreemptionPolicy", "preemptionPolicy"),
    ],
    "DeviceClass": [NAME, AGE],
    "ResourceClaim": [NAME, column("State", _claim_state), AGE],
    "ResourceClaimTemplate": [NAME, AGE],
    "ResourceSlice": [
        NAME,
        field("Node", "spec.nodeName"),
        field("Driver", "spec.driver"),
        field("Pool", "spec.pool.name"),
        AGE,
    ],
}
