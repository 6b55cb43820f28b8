"""Registers nodes: fills in what a kubelet would report, and never changes what is already there."""

from collections.abc import Iterator

from kubesim.controllers.conditions import status_of
from kubesim.controllers.controller import Controller, Step, World
from kubesim.controllers.kubelet.addresses import AddressPool
from kubesim.kube import writes
from kubesim.kube.clock import timestamp
from kubesim.kube.marks import is_dormant, is_restored
from kubesim.kube.names import HOSTNAME
from kubesim.kube.objects import Key, Object, condition_of, dig, key_of, labels_of
from kubesim.kube.resources import NODES, Resource
from kubesim.kube.schema import table

NODE_ADDRESSES = "172.16.0.0/12"
KUBELET_PORT = 10250
_HEALTHY = (
    ("MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    ("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    ("PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    ("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
)


def address_of(node: Object) -> str | None:
    for kind in ("InternalIP", "ExternalIP"):
        for each in node["status"].get("addresses", ()):
            if each["type"] == kind:
                address: str = each["address"]
                return address
    return None


def runs_pods(node: Object) -> bool:
    ready = status_of(node, "Ready")
    if is_restored(node) or is_dormant(node):
        return ready in ("True", None)
    return ready == "True" and "addresses" in node["status"]


def _is_registered(node: Object) -> bool:
    return bool(
        condition_of(node, "Ready")
        and "addresses" in node["status"]
        and dig(node, "status", "nodeInfo", "kubeletVersion")
    )


class NodeKubelet(Controller):
    name = "kubelet"
    watches = (NODES,)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._addresses = AddressPool(NODE_ADDRESSES)

    def affected(self, resource: Resource, old: Object | None, new: Object | None) -> Iterator[Key]:
        self._addresses.replace(address_of(old) if old else None, address_of(new) if new else None)
        if new and not _is_registered(new):
            yield key_of(new)

    def reconcile(self, key: Key) -> Iterator[Step]:
        node = self.cache.all(NODES).get(key)
        if node is None or is_dormant(node) or _is_registered(node):
            return
        known = node["status"]
        status: Object = {"nodeInfo": {k: v for k, v in _system_of(node).items() if not dig(known, "nodeInfo", k)}}
        if "addresses" not in known:
            status["addresses"] = [
                {"type": "InternalIP", "address": self._addresses.take()},
                {"type": "Hostname", "address": labels_of(node).get(HOSTNAME) or key[1]},
            ]
        if not dig(known, "daemonEndpoints", "kubeletEndpoint", "Port"):
            status["daemonEndpoints"] = {"kubeletEndpoint": {"Port": KUBELET_PORT}}
        if not condition_of(node, "Ready"):
            times = dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), timestamp(self.clock.now()))
            missing = [
                {"type": kind, "status": value, "reason": reason, "message": message, **times}
                for kind, value, reason, message in _HEALTHY
                if not condition_of(node, kind)
            ]
            status["conditions"] = [*known.get("conditions", ()), *missing]
        yield writes.amend(NODES, node, {"status": status}, "status")


def _system_of(node: Object) -> Object:
    labels, uid, version = labels_of(node), node["metadata"]["uid"], table()["version"]
    return {
        "machineID": uid.replace("-", ""),
        "systemUUID": uid,
        "bootID": uid,
        "kernelVersion": "simulated",
        "osImage": "kubesim",
        "containerRuntimeVersion": f"kubesim://{version.removeprefix('v')}",
        "kubeletVersion": version,
        "operatingSystem": labels.get("kubernetes.io/os") or "linux",
        "architecture": labels.get("kubernetes.io/arch") or "amd64",
    }
