"""The Pod Security Standards: what a pod does that the baseline or the restricted level forbids."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object, dig
from kubesim.kube.pod_resources import all_containers

Finding = tuple[str, str]  # what is wrong, and where; there is no finding if the second is empty

_DEFAULT_CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
)
# The minor version since which each is allowed.
_SAFE_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    **{f"net.ipv4.tcp_{each}": 29 for each in ("fin_timeout", "keepalive_time", "keepalive_intvl", "keepalive_probes")},
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}
_SAFE_VOLUMES = {
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
}
_SAFE_SELINUX_TYPES = (None, "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_CONFINED = (None, "RuntimeDefault", "Localhost")
_APPARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/"


def _quotes(values: Iterable[object]) -> str:
    return ", ".join(f'"{value}"' for value in values)


def _named(noun: str, names: Collection[object]) -> str:
    return f"{noun}{'s' if len(names) > 1 else ''} {_quotes(names)}" if names else ""


def _uses(noun: str, users: list[str], what: str, values: Collection[str], render: Callable[[list[str]], str]) -> str:
    verb, plural = "use" if len(users) > 1 else "uses", "s" if len(values) > 1 else ""
    return f"{_named(noun, users)} {verb} {what}{plural} {render(sorted(values))}" if users else ""


class PodFacts:
    def __init__(self, pod: Object) -> None:
        """Takes a pod or a template."""
        self._annotations: Object = dig(pod, "metadata", "annotations") or {}
        self._spec: Object = pod.get("spec", {})
        self._containers = [*all_containers(self._spec), *self._spec.get("ephemeralContainers", ())]

    def violations(self, level: str, minor: int) -> str:
        """Empty if the pod meets this level as it stood in Kubernetes 1.`minor`."""
        strict = level == "restricted"
        findings = [*self._baseline(strict, minor), *(self._restricted(minor) if strict else ())]
        return ", ".join(f"{what} ({where})" for what, where in findings if where)

    def _baseline(self, strict: bool, minor: int) -> Iterator[Finding]:
        """Without the checks that a stricter one replaces."""
        spec = self._spec
        yield self._apparmor()
        if not (strict and minor >= 22):
            yield "non-default capabilities", self._added_capabilities(_DEFAULT_CAPABILITIES.split())
        yield (
            "host namespaces",
            ", ".join(f"{key}=true" for key in ("hostNetwork", "hostPID", "hostIPC") if key in spec),
        )
        if not strict:
            yield "hostPath volumes", _named("volume", [v["name"] for v in spec.get("volumes", ()) if "hostPath" in v])
        yield "hostPort", self._users_of("hostPort", _host_ports, ", ".join)
        if minor >= 34:
            yield "probe or lifecycle host", self._users_of("probe or lifecycle host", _probe_hosts, _quotes)
        yield "privileged", self._must_not("privileged", bool, "securityContext.privileged=true")
        yield (
            "procMount",
            self._must_not("procMount", lambda v: v not in (None, "Default"), "securityContext.procMount to {}"),
        )
        yield "seLinuxOptions", self._selinux()
        if not (strict and minor >= 19):
            yield "seccompProfile", self._unconfined_seccomp()
        sysctls = (each["name"] for each in dig(spec, "securityContext", "sysctls") or ())
        yield "forbidden sysctls", ", ".join(name for name in sysctls if _SAFE_SYSCTLS.get(name, minor + 1) > minor)
        yield (
            "hostProcess",
            self._must_not("windowsOptions.hostProcess", bool, "securityContext.windowsOptions.hostProcess=true"),
        )

    def _restricted(self, minor: int) -> Iterator[Finding]:
        linux = minor < 25 or dig(self._spec, "os", "name") != "windows"
        if linux and minor >= 8:
            names = self._containers_where("allowPrivilegeEscalation", lambda value: value is not False)
            yield (
                "allowPrivilegeEscalation != false",
                names and f"{names} must set securityContext.allowPrivilegeEscalation=false",
            )
        if linux and minor >= 22:
            names = self._containers_where("capabilities.drop", lambda dropped: "ALL" not in (dropped or ()))
            kept = names and f'{names} must set securityContext.capabilities.drop=["ALL"]'
            yield (
                "unrestricted capabilities",
                "; ".join(filter(None, (kept, self._added_capabilities(["NET_BIND_SERVICE"])))),
            )
        volumes = [each for each in self._spec.get("volumes", ()) if not each.keys() & _SAFE_VOLUMES]
        kinds = {kind for each in volumes for kind in each} - {"name"}
        yield (
            "restricted volume types",
            _uses("volume", [each["name"] for each in volumes], "restricted volume type", kinds, _quotes),
        )
        as_root = self._must_not("runAsNonRoot", lambda value: value is False, "securityContext.runAsNonRoot=false")
        yield "runAsNonRoot != true", as_root or self._must("runAsNonRoot", "=true")
        if minor >= 23:
            yield "runAsUser=0", self._must_not("runAsUser", lambda user: user == 0, "runAsUser=0")
        if linux and minor >= 19:
            unset = self._must("seccompProfile.type", ' to "RuntimeDefault" or "Localhost"')
            yield "seccompProfile", self._unconfined_seccomp() or unset

    def _containers_where(self, path: str, test: Callable[[Any], bool]) -> str:
        return _named("container", [each["name"] for each in self._containers if test(_setting(each, path))])

    def _setters(self, path: str, is_bad: Callable[[Any], bool]) -> tuple[list[str], list[Any]]:
        """Who gives this setting a bad value, and the values."""
        setters = ["pod" if is_bad(_setting(self._spec, path)) else "", self._containers_where(path, is_bad)]
        values = (_setting(each, path) for each in (self._spec, *self._containers))
        return list(filter(None, setters)), list(filter(is_bad, values))

    def _must_not(self, path: str, is_bad: Callable[[Any], bool], wording: str) -> str:
        setters, values = self._setters(path, is_bad)
        return f"{' and '.join(setters)} must not set {wording.format(_quotes(sorted(set(values))))}" if setters else ""

    def _must(self, path: str, wording: str) -> str:
        names = "" if _setting(self._spec, path) else self._containers_where(path, lambda value: value is None)
        return names and f"pod or {names} must set securityContext.{path}{wording}"

    def _users_of(self, what: str, found_in: Callable[[Object], set[str]], render: Callable[[list[str]], str]) -> str:
        users = [each["name"] for each in self._containers if found_in(each)]
        return _uses("container", users, what, {value for each in self._containers for value in found_in(each)}, render)

    def _unconfined_seccomp(self) -> str:
        return self._must_not(
            "seccompProfile.type", lambda kind: kind not in _CONFINED, "securityContext.seccompProfile.type to {}"
        )

    def _added_capabilities(self, allowed: list[str]) -> str:
        setters, lists = self._setters("capabilities.add", lambda added: not set(added or ()) <= set(allowed))
        added = _quotes(sorted({name for each in lists for name in each} - set(allowed)))
        return f"{setters[0]} must not include {added} in securityContext.capabilities.add" if setters else ""

    def _apparmor(self) -> Finding:
        setters, kinds = self._setters("appArmorProfile.type", lambda kind: kind not in _CONFINED)
        annotations = sorted(
            f"{key}={quoted(value)}"
            for key, value in self._annotations.items()
            if key.startswith(_APPARMOR_PREFIX)
            and value not in ("", "runtime/default")
            and not value.startswith("localhost/")
        )
        setters += [f"annotation{'s' if len(annotations) > 1 else ''}"] if annotations else []
        values = [*sorted(set(kinds)), *annotations]
        where = f"{' and '.join(setters)} must not set AppArmor profile type to {_quotes(values)}" if values else ""
        return f"forbidden AppArmor profile{'s' if len(values) > 1 else ''}", where

    def _selinux(self) -> str:
        def is_bad(options: Object | None) -> bool:
            return bool(
                options and (options.get("type") not in _SAFE_SELINUX_TYPES or options.keys() & {"user", "role"})
            )

        setters, values = self._setters("seLinuxOptions", is_bad)
        kinds = _named("type", sorted({each["type"] for each in values if each.get("type") not in _SAFE_SELINUX_TYPES}))
        parts = [kinds, *(f"{key} may not be set" for key in ("user", "role") if any(key in each for each in values))]
        what = "; ".join(filter(None, parts))
        return f"{' and '.join(setters)} set forbidden securityContext.seLinuxOptions: {what}" if setters else ""


def _setting(holder: Object, path: str) -> Any:
    return dig(holder, "securityContext", *path.split("."))


def _host_ports(container: Object) -> set[str]:
    return {str(port["hostPort"]) for port in container.get("ports", ()) if "hostPort" in port}


def _probe_hosts(container: Object) -> set[str]:
    probes = (container.get(f"{kind}Probe") for kind in ("liveness", "readiness", "startup"))
    handlers = (*probes, *container.get("lifecycle", {}).values())
    return {host for each in handlers for way in ("httpGet", "tcpSocket") if (host := dig(each, way, "host"))}
