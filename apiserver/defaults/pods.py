"""Defaults of pods and pod templates."""

import re
from functools import lru_cache

from kubesim.apiserver.defaults.filling import Defaulter, fill, filling
from kubesim.kube.objects import Object
from kubesim.kube.pod_resources import all_containers, is_pod_level, is_sidecar
from kubesim.kube.quantity import Quantity, parse_quantity

FILE_MODE = 0o644
_PATH_PART = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"(?:[-.a-zA-Z0-9]+(?::[0-9]+)?/)?{_PATH_PART}(?:/{_PATH_PART})*"
    r"(?::(?P<tag>\w[-.\w]{0,127}))?(?:@(?P<digest>\w+:[0-9a-f]{32,}))?",
    re.ASCII,
)


@lru_cache(maxsize=1024)
def _pull_policy(image: str) -> str:
    reference = _IMAGE.fullmatch(image[:1024])
    is_latest = reference and (reference["tag"] == "latest" or not (reference["tag"] or reference["digest"]))
    return "Always" if is_latest else "IfNotPresent"


def _container(container: Object) -> None:
    if "imagePullPolicy" not in container:
        container["imagePullPolicy"] = _pull_policy(container.get("image", ""))
    container.setdefault("terminationMessagePath", "/dev/termination-log")
    container.setdefault("terminationMessagePolicy", "File")


def _pod_spec(spec: Object) -> None:
    spec.setdefault("dnsPolicy", "ClusterFirst")
    spec.setdefault("restartPolicy", "Always")
    spec.setdefault("securityContext", {})
    spec.setdefault("schedulerName", "default-scheduler")
    if spec.setdefault("terminationGracePeriodSeconds", 30) < 0:
        spec["terminationGracePeriodSeconds"] = 1
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account


def _pod(pod: Object) -> None:
    """What pods get and templates do not."""
    spec = pod["spec"]
    spec.setdefault("enableServiceLinks", True)
    for container in all_containers(spec):
        resources = container["resources"]
        if "limits" in resources:
            resources["requests"] = {**resources["limits"], **resources.get("requests", {})}
        for port in container.get("ports", ()) if spec.get("hostNetwork") else ():
            port.setdefault("hostPort", port["containerPort"])
    if spec.get("resources"):
        _pod_level_resources(spec)


def _pod_level_resources(spec: Object) -> None:
    """A missing request is what the containers ask for together, or else the pod's limit."""
    resources = spec["resources"]
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    for name, total in containers_total(spec, "limits").items():
        if name.startswith("hugepages-") and name not in requests:
            limits.setdefault(name, str(total))
    if not limits:
        return
    resources["limits"] = limits
    asked = {
        name: str(total) for name, total in containers_total(spec, "requests").items() if name in ("cpu", "memory")
    }
    if requests := {**{name: limit for name, limit in limits.items() if is_pod_level(name)}, **asked, **requests}:
        resources["requests"] = requests


def containers_total(spec: Object, side: str) -> dict[str, Quantity]:
    """The most that the containers' "requests" or "limits" add up to at any one time."""

    def added(total: dict[str, Quantity], container: Object) -> dict[str, Quantity]:
        more = container["resources"].get(side, {}).items()
        return total | {name: total.get(name, Quantity(0)).plus(parse_quantity(text)) for name, text in more}

    running: dict[str, Quantity] = {}
    peaks = []
    for container in spec.get("initContainers", ()):
        peaks.append(added(running, container))
        if is_sidecar(container):
            running = peaks[-1]
    for container in spec["containers"] or ():
        running = added(running, container)
    for peak in peaks:
        running |= {
            name: each for name, each in peak.items() if name not in running or each.nanos > running[name].nanos
        }
    return running


def _pod_status(status: Object) -> None:
    if (address := status.get("podIP")) and status.get("podIPs", [{}])[0].get("ip") != address:
        status["podIPs"] = [{"ip": address}]
    elif "podIPs" in status:
        status["podIP"] = status["podIPs"][0]["ip"]


def _volume(volume: Object) -> None:
    if len(volume) == 1:
        volume["emptyDir"] = {}


def _image_volume(source: Object) -> None:
    fill(source, pullPolicy=_pull_policy(source.get("reference", "")))


DEFAULTS: dict[str, Defaulter] = {
    "core.v1.Pod": _pod,
    "core.v1.PodSpec": _pod_spec,
    "core.v1.PodStatus": _pod_status,
    "core.v1.Container": _container,
    "core.v1.EphemeralContainer": _container,
    "core.v1.ContainerPort": filling(protocol="TCP"),
    "core.v1.Probe": filling(timeoutSeconds=1, periodSeconds=10, successThreshold=1, failureThreshold=3),
    "core.v1.HTTPGetAction": filling(path="/", scheme="HTTP"),
    "core.v1.GRPCAction": lambda action: action.update(service=action["service"] or ""),
    "core.v1.ObjectFieldSelector": filling(apiVersion="v1"),
    "core.v1.Volume": _volume,
    "core.v1.ImageVolumeSource": _image_volume,
    "core.v1.HostPathVolumeSource": filling(type=""),
    "core.v1.ConfigMapVolumeSource": filling(defaultMode=FILE_MODE),
    "core.v1.SecretVolumeSource": filling(defaultMode=FILE_MODE),
    "core.v1.DownwardAPIVolumeSource": filling(defaultMode=FILE_MODE),
    "core.v1.ProjectedVolumeSource": filling(defaultMode=FILE_MODE),
    "core.v1.ServiceAccountTokenProjection": filling(expirationSeconds=3600),
}
