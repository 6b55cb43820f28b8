"""Security contexts, and what a pod's operating system and user namespace rule out."""

import re

from kubesim.apiserver.validation import spelling
from kubesim.apiserver.validation.checks import (
    INT32_MAX,
    Errors,
    absent,
    between,
    chosen,
    entries,
    forbidden,
    invalid,
    no_longer,
    one_of,
    present,
    repeated,
    required,
    spelt,
    unsupported,
    within,
)
from kubesim.kube import syntax
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object, dig

CONTAINER_LISTS = ("initContainers", "containers", "ephemeralContainers")

_PROFILE_TYPES = ("Localhost", "RuntimeDefault", "Unconfined")
_SYSCTL = r"([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_LINUX_ONLY = ("appArmorProfile", "seLinuxOptions", "seccompProfile", "runAsUser", "runAsGroup")
_LINUX_ONLY_OF_POD = (
    *_LINUX_ONLY,
    *("fsGroup", "fsGroupChangePolicy", "sysctls", "supplementalGroups", "supplementalGroupsPolicy"),
    "seLinuxChangePolicy",
)
_LINUX_ONLY_OF_CONTAINER = (
    *_LINUX_ONLY,
    *("capabilities", "readOnlyRootFilesystem", "privileged", "allowPrivilegeEscalation", "procMount"),
)


def containers_of(spec: Object, path: str) -> list[tuple[Object, str]]:
    return [entry for name in CONTAINER_LISTS if name in spec for entry in entries(spec, path, name)]


def _seccomp_errors(profile: Object, path: str) -> Errors:
    yield from chosen(profile, path, "type", _PROFILE_TYPES, "type is required when seccompProfile is set")
    place = f"{path}.localhostProfile"
    if profile["type"] != "Localhost":
        if "localhostProfile" in profile:
            yield invalid(place, profile, "can only be set when seccomp type is Localhost")
    elif "localhostProfile" not in profile:
        yield required(place, "must be set when seccomp type is Localhost")
    else:
        yield from spelt(profile, path, "localhostProfile", spelling.descending_path)


def _app_armor_errors(profile: Object, path: str) -> Errors:
    yield from chosen(profile, path, "type", _PROFILE_TYPES, "type is required when appArmorProfile is set")
    name, place = profile.get("localhostProfile"), f"{path}.localhostProfile"
    if profile["type"] == "Localhost":
        if name and name != name.strip():
            yield invalid(place, name, "must not be padded with whitespace")
        yield from present(profile, path, "localhostProfile", detail="must be set when AppArmor type is Localhost")
        yield from no_longer(profile, path, "localhostProfile", 4095)
    elif name is not None and profile["type"] in _PROFILE_TYPES:
        yield invalid(place, name, "can only be set when AppArmor type is Localhost")


def _windows_errors(options: Object, path: str) -> Errors:
    yield from spelt(options, path, "gmsaCredentialSpecName", syntax.dns_subdomain)
    for name in ("gmsaCredentialSpec", "runAsUserName"):
        if options.get(name) == "":
            yield invalid(f"{path}.{name}", "", f"{name} cannot be an empty string")


def _shared_errors(context: Object, path: str) -> Errors:
    for name in ("fsGroup", "runAsUser", "runAsGroup"):
        yield from between(context, path, name, 0, INT32_MAX)
    yield from within(context, path, "seccompProfile", _seccomp_errors)
    yield from within(context, path, "windowsOptions", _windows_errors)
    yield from within(context, path, "appArmorProfile", _app_armor_errors)


def container_context_errors(context: Object, path: str, spec: Object) -> Errors:
    yield from _shared_errors(context, path)
    yield from one_of(context, path, "procMount", ("Default", "Unmasked"))
    if context.get("procMount") == "Unmasked" and spec.get("hostUsers", True):
        yield invalid(f"{path}.procMount", "Unmasked", "`hostUsers` must be false to use `Unmasked`")
    if context.get("allowPrivilegeEscalation") is False:
        conflict = "cannot set `allowPrivilegeEscalation` to false and"
        if context.get("privileged"):
            yield invalid(path, context, f"{conflict} `privileged` to true")
        if "CAP_SYS_ADMIN" in context.get("capabilities", {}).get("add", ()):
            yield invalid(path, context, f"{conflict} `capabilities.Add` CAP_SYS_ADMIN")


def pod_context_errors(spec: Object, spec_path: str) -> Errors:
    context, path = spec["securityContext"], f"{spec_path}.securityContext"
    yield from _shared_errors(context, path)
    for group, place in entries(context, path, "supplementalGroups"):
        if not 0 <= group <= INT32_MAX:
            yield invalid(place, group, f"must be between 0 and {INT32_MAX}, inclusive")
    names: set[str] = set()
    for sysctl, place in entries(context, path, "sysctls"):
        name, place = sysctl["name"], f"{place}.name"
        if not name:
            yield required(place)
        elif len(name) > 253 or not re.fullmatch(_SYSCTL, name):
            yield invalid(place, name, f"must have at most 253 characters and match regex ^{_SYSCTL}$")
        else:
            yield from repeated(names, name, place)
        dotted = name.replace("/", ".")
        if spec.get("hostNetwork") and dotted.startswith("net."):
            yield invalid(place, name, "may not be specified when 'hostNetwork' is true")
        elif spec.get("hostIPC") and dotted.startswith(("kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.")):
            yield invalid(place, name, "may not be specified when 'hostIPC' is true")
    yield from one_of(context, path, "fsGroupChangePolicy", ("Always", "OnRootMismatch"))
    yield from one_of(context, path, "supplementalGroupsPolicy", ("Merge", "Strict"))
    yield from one_of(context, path, "seLinuxChangePolicy", ("Recursive",))


def user_namespace_errors(spec: Object, path: str) -> Errors:
    if spec["hostUsers"]:
        return
    why = "when `hostUsers` is false"
    for name, blamed in (("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")):
        if name in spec:
            yield forbidden(f"{path}.{blamed}", why)
    for container, place in containers_of(spec, path):
        yield from absent(container, place, "volumeDevices", detail=why)


def operating_system_errors(spec: Object, path: str) -> Errors:
    system = spec["os"]["name"]
    if not system:
        yield required(f"{path}.os.name")
    elif system not in ("linux", "windows"):
        yield unsupported(f"{path}.os", system, ("linux", "windows"))
    holders = [(spec, path), *containers_of(spec, path)]
    for holder, place in holders:
        context, place = holder.get("securityContext", {}), f"{place}.securityContext"
        if system == "linux":
            yield from absent(context, place, "windowsOptions", detail="windows options cannot be set for a linux pod")
        elif system == "windows":
            names = _LINUX_ONLY_OF_POD if holder is spec else _LINUX_ONLY_OF_CONTAINER
            yield from absent(context, place, *names, detail="cannot be set for a windows pod")
    if system == "windows":
        yield from absent(
            spec,
            path,
            "hostUsers",
            "hostPID",
            "hostIPC",
            "shareProcessNamespace",
            detail="cannot be set for a windows pod",
        )


def host_process_errors(spec: Object, path: str) -> Errors:
    field = ("securityContext", "windowsOptions", "hostProcess")
    of_pod, flags = dig(spec, *field), []
    for container, place in containers_of(spec, path):
        own = dig(container, *field)
        if own is not None and of_pod is not None and own != of_pod:
            why = f"pod hostProcess value must be identical if both are specified, was {quoted(of_pod)}"
            yield invalid(".".join((place, *field)), own, why)
        flags.append(of_pod if own is None else own)
    if any(flags) and not all(flags):
        yield invalid(
            path, "", "If pod contains any hostProcess containers then all containers must be HostProcess containers"
        )
    if any(flags) and "hostNetwork" not in spec:
        yield invalid(
            f"{path}.hostNetwork", False, "hostNetwork must be true if pod contains any hostProcess containers"
        )
