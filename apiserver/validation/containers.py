"""Containers, init containers and ephemeral containers."""

from collections.abc import Iterable

from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    PROTOCOLS,
    Errors,
    absent,
    chosen,
    duplicate,
    each,
    entries,
    forbidden,
    invalid,
    named,
    one_of,
    port_number,
    present,
    repeated,
    required,
    spelt,
)
from kubesim.apiserver.validation.environment import source_errors, variable_errors
from kubesim.apiserver.validation.probes import PROBES, probe_errors
from kubesim.apiserver.validation.quantities import requirement_errors
from kubesim.apiserver.validation.security import container_context_errors
from kubesim.kube import syntax
from kubesim.kube.errors import FieldError
from kubesim.kube.objects import Object

_PULL_POLICIES = ("Always", "IfNotPresent", "Never")
_MESSAGE_POLICIES = ("File", "FallbackToLogsOnError")
_HOOKS = ("lifecycle", *PROBES)
# A container with nothing but these needs only the first few checks.
_PLAIN_FIELDS = {
    "name",
    "image",
    "command",
    "args",
    "resources",
    "imagePullPolicy",
    "terminationMessagePath",
    "terminationMessagePolicy",
}


def _container_errors(container: Object, path: str, spec: Object, volumes: Object) -> Errors:
    yield from named(container, path, "name", syntax.dns_label)
    if "image" not in container:
        yield required(f"{path}.image")
    yield from one_of(container, path, "terminationMessagePolicy", _MESSAGE_POLICIES)
    is_plain = _PLAIN_FIELDS.issuperset(container)
    if not is_plain:
        yield from _port_errors(container, path)
        yield from each(container, path, "env", variable_errors)
        yield from source_errors(container, path)
        if "volumeMounts" in container or "volumeDevices" in container:
            yield from _mount_errors(container, path, volumes)
            yield from _device_errors(container, path, volumes)
    yield from one_of(container, path, "imagePullPolicy", _PULL_POLICIES)
    if resources := container["resources"]:
        yield from requirement_errors(resources, f"{path}.resources")
        if "claims" in resources:
            yield from _claim_errors(resources, f"{path}.resources", spec)
    if not is_plain:
        yield from _resize_policy_errors(container, path, spec)
        if "securityContext" in container:
            yield from container_context_errors(container["securityContext"], f"{path}.securityContext", spec)


def _port_errors(container: Object, path: str) -> Errors:
    names: set[str] = set()
    for port, place in entries(container, path, "ports"):
        if "name" in port:
            yield from spelt(port, place, "name", spelling.port_name) or repeated(names, port["name"], f"{place}.name")
        yield from present(port, place, "containerPort") or port_number(port, place, "containerPort")
        yield from port_number(port, place, "hostPort") if port.get("hostPort") else ()
        yield from one_of(port, place, "protocol", PROTOCOLS)


def _host_port_errors(containers: Iterable[tuple[Object, str]]) -> Errors:
    taken: set[str] = set()
    for container, path in containers:
        for port, place in entries(container, path, "ports"):
            if port.get("hostPort"):
                binding = f"{port['protocol']}/{port.get('hostIP', '')}/{port['hostPort']}"
                yield from repeated(taken, binding, f"{place}.hostPort")


def _mount_errors(container: Object, path: str, volumes: Object) -> Errors:
    devices, paths = container.get("volumeDevices", ()), set[str]()
    for mount, place in entries(container, path, "volumeMounts"):
        name, target = mount["name"], mount["mountPath"]
        yield from present(mount, place, "name")
        if name not in volumes:
            yield FieldError.not_found(f"{place}.name", name)
        yield from present(mount, place, "mountPath")
        if target in paths:
            yield invalid(f"{place}.mountPath", target, "must be unique")
        paths.add(target)
        if any(device["name"] == name for device in devices):
            yield invalid(f"{place}.name", name, "must not already exist in volumeDevices")
        if any(device["devicePath"] == target for device in devices):
            yield invalid(f"{place}.mountPath", target, "must not already exist as a path in volumeDevices")
        if "subPath" in mount and "subPathExpr" in mount:
            yield invalid(
                f"{place}.subPathExpr", mount["subPathExpr"], "subPathExpr and subPath are mutually exclusive"
            )
        yield from _mount_option_errors(mount, f"{path}.volumeMounts", container)


def _mount_option_errors(mount: Object, path: str, container: Object) -> Errors:
    """Kubernetes blames these on the list, without an index."""
    yield from spelt(mount, path, "subPath", spelling.descending_path)
    yield from spelt(mount, path, "subPathExpr", spelling.descending_path)
    yield from one_of(mount, path, "mountPropagation", ("Bidirectional", "HostToContainer", "None"))
    propagation = mount.get("mountPropagation", "None")
    if propagation == "Bidirectional" and not container.get("securityContext", {}).get("privileged"):
        why = "Bidirectional mount propagation is available only to privileged containers"
        yield forbidden(f"{path}.mountPropagation", why)
    yield from one_of(mount, path, "recursiveReadOnly", ("Disabled", "Enabled", "IfPossible"))
    if mount.get("recursiveReadOnly") in ("Enabled", "IfPossible"):
        if "readOnly" not in mount:
            yield forbidden(f"{path}.recursiveReadOnly", "may only be specified when readOnly is true")
        if propagation != "None":
            why = "may only be specified when mountPropagation is None or not specified"
            yield forbidden(f"{path}.recursiveReadOnly", why)


def _device_errors(container: Object, path: str, volumes: Object) -> Errors:
    mounts, names, paths = container.get("volumeMounts", ()), set[str](), set[str]()
    for device, place in entries(container, path, "volumeDevices"):
        name, target = device["name"], device["devicePath"]
        yield from present(device, place, "name")
        if name in names:
            yield invalid(f"{place}.name", name, "must be unique")
        if name not in volumes:
            yield FieldError.not_found(f"{place}.name", name)
        elif volumes[name].keys().isdisjoint(("persistentVolumeClaim", "ephemeral")):
            why = "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"
            yield invalid(f"{place}.name", name, why)
        yield from present(device, place, "devicePath")
        if target in paths:
            yield invalid(f"{place}.devicePath", target, "must be unique")
        if spelling.no_backsteps(target):
            yield invalid(f"{place}.devicePath", target, "can not contain backsteps ('..')")
        if any(mount["name"] == name for mount in mounts):
            yield invalid(f"{place}.name", name, "must not already exist in volumeMounts")
        if any(mount["mountPath"] == target for mount in mounts):
            yield invalid(f"{place}.devicePath", target, "must not already exist as a path in volumeMounts")
        names.add(name)
        paths.add(target)


def _claim_errors(resources: Object, path: str, spec: Object) -> Errors:
    known = sorted({claim["name"] for claim in spec.get("resourceClaims", ())} - {""})
    used: set[tuple[str, str]] = set()
    for claim, place in entries(resources, path, "claims"):
        name, request = claim["name"], claim.get("request", "")
        if not name:
            yield required(place)
            continue
        if (name, "") in used or (not request and any(name == other for other, _ in used)):
            yield duplicate(place, name)
        else:
            yield from spelt(claim, place, "request", syntax.dns_label)
            yield from [duplicate(place, f"{name}/{request}")] if (name, request) in used else ()
        used.add((name, request))
        if name not in known:
            choices = f": {', '.join(known)}" if known else " which is empty"
            missing = FieldError.not_found(place, name)
            yield missing._replace(
                message=f"{missing.message}: must be one of the names in pod.spec.resourceClaims{choices}"
            )


def _resize_policy_errors(container: Object, container_path: str, spec: Object) -> Errors:
    path, resources = f"{container_path}.resizePolicy", set[str]()
    for policy, place in entries(container, container_path, "resizePolicy"):
        yield from repeated(resources, policy["resourceName"], place)
        for name, choices in (
            ("resourceName", ("cpu", "memory")),
            ("restartPolicy", ("NotRequired", "RestartContainer")),
        ):
            yield from (error._replace(field=path) for error in chosen(policy, path, name, choices))
        if spec["restartPolicy"] == "Never" and policy["restartPolicy"] != "NotRequired":
            yield invalid(path, policy["restartPolicy"], "must be 'NotRequired' when `restartPolicy` is 'Never'")


def container_list_errors(spec: Object, path: str, volumes: Object) -> Errors:
    names: set[str] = set()
    containers = entries(spec, path, "containers")
    if not containers:
        yield required(f"{path}.containers")
    has_ports = False
    for container, place in containers:
        yield from _container_errors(container, place, spec, volumes)
        yield from repeated(names, container["name"], f"{place}.name")
        if not _PLAIN_FIELDS.issuperset(container):
            has_ports |= "ports" in container
            yield from probe_errors(container, place, spec["terminationGracePeriodSeconds"])
            yield from absent(container, place, "restartPolicy", detail="may not be set for non-init containers")
    if has_ports:
        yield from _host_port_errors(containers)
    if "initContainers" in spec:
        yield from _init_container_errors(spec, path, volumes, names)
    if "ephemeralContainers" in spec:
        yield from _ephemeral_container_errors(spec, path, volumes, names)


def _init_container_errors(spec: Object, path: str, volumes: Object, names: set[str]) -> Errors:
    for container, place in entries(spec, path, "initContainers"):
        yield from _container_errors(container, place, spec, volumes)
        yield from repeated(names, container["name"], f"{place}.name") if container["name"] else ()
        yield from _host_port_errors([(container, f"{path}.initContainers[0]")])
        if container.get("restartPolicy") == "Always":
            yield from probe_errors(container, place, spec["terminationGracePeriodSeconds"])
        else:
            why = "may not be set for init containers without restartPolicy=Always"
            yield from absent(container, place, *_HOOKS, detail=why)


def _ephemeral_container_errors(spec: Object, path: str, volumes: Object, names: set[str]) -> Errors:
    targets, why = set(names), "cannot be set for an Ephemeral Container"
    for container, place in entries(spec, path, "ephemeralContainers"):
        yield from _container_errors(container, place, spec, volumes)
        if (image := container.get("image", "")) != image.strip():
            yield invalid(f"{place}.image", image, "must not have leading or trailing whitespace")
        yield from repeated(names, container["name"], f"{place}.name")
        if (target := container.get("targetContainerName")) and target not in targets:
            yield FieldError.not_found(f"{place}.targetContainerName", target)
        yield from absent(container, place, "ports", "resizePolicy", "restartPolicy", *_HOOKS, detail=why)
        if container["resources"]:
            yield forbidden(f"{place}.resources", why)
        for mount, mount_place in entries(container, place, "volumeMounts"):
            yield from absent(mount, mount_place, "subPath", "subPathExpr", detail=why)
