"""Notes what an import holds and lacks, and words the caveats that follow."""

import re
from collections import Counter
from collections.abc import Iterator

from kubesim.apiserver.store import Store
from kubesim.apiserver.turns import Steps
from kubesim.kube.objects import Key, Object, controller_of, dig, is_finished, key_of
from kubesim.kube.resources import CLAIMS, NODES, VOLUMES, Resource
from kubesim.kube.schema import table

# What goes wrong when a dump has pods but leaves out one of these kinds.
_MATTERS = {
    "Node": "no pod can be placed",
    "Namespace": "namespace selectors see no labels",
    "Service": "default spreading by Service is not applied",
    "ReplicaSet": "default spreading by owner may differ",
    "StatefulSet": "outside `drain` their lost pods are not replaced",
    "DaemonSet": "only `fit` gives new nodes their pods, judging by those that run",
    "PriorityClass": "only the classes that pods name are known, and no default",
    "PodDisruptionBudget": "preemption and drains ignore budgets",
    "LimitRange": "new pods get no default requests",
    "ResourceQuota": "no quota is enforced",
}
_MATTERS_WITH_CLAIMS = {"StorageClass": "new claims cannot be provisioned", "CSINode": "volume limits are not applied"}
_POD_OWNERS = {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"}
_REFERRED_TO = {NODES: "Pods are bound to nodes", CLAIMS: "Pods use claims", VOLUMES: "Claims are bound to volumes"}
_BEARS_ON_SCHEDULING = re.compile(
    r"(^|\.)(resources|affinity|tolerations|topologySpreadConstraints|nodeSelector|overhead|priority|labels|taints"
    r"|allocatable|capacity|hostPort|nodeName|selector|nodeAffinity|allowedTopologies|unschedulable)(\.|$)"
    r"|^spec\.(template\.spec\.)?\w+$"
)
_MINOR = re.compile(r"v?(\d+\.\d+)")
SHOWN = 3


def _some(names: list[str]) -> str:
    return ", ".join(names[:SHOWN]) + (f" and {len(names) - SHOWN} more" if len(names) > SHOWN else "")


def _note_references(pod: Object, used: dict[Resource, set[Key]]) -> None:
    if node := pod["spec"].get("nodeName"):
        used[NODES].add(("", node))
    for volume in pod["spec"].get("volumes", ()):
        if claim := volume.get("persistentVolumeClaim"):
            used[CLAIMS].add((key_of(pod)[0], claim["claimName"]))


class Survey:
    def __init__(self) -> None:
        self.kinds: set[str] = set()  # of which the source holds all
        self.unread: set[str] = set()
        self.is_complete = False  # kubesim's own export, which brings its own caveats
        self.has_configuration = False
        self.server_version = ""
        self.remarks: list[str] = []
        self._restored_pods = 0
        self._had_restored_pods = False
        self._kubelet_versions: set[str] = set()
        self._dropped: Counter[tuple[str, str]] = Counter()
        self._restored_kinds: set[str] = set()
        self._used: dict[Resource, set[Key]] = {resource: set() for resource in _REFERRED_TO}
        self._used_earlier: dict[Resource, set[Key]] = {resource: set() for resource in _REFERRED_TO}
        self._schedulers: Counter[str] = Counter()
        self._with_devices = 0
        self.owner_kinds: set[str] = set()

    def take_note(self, note: Object) -> None:
        for key, kinds in (("listed", self.kinds), ("unread", self.unread)):
            if key in note:
                kinds.add(str(note[key]))
        self.server_version = str(note.get("version", self.server_version))
        self.is_complete |= bool(note.get("complete"))
        self.remarks += map(str, note["caveats"]) if isinstance(note.get("caveats"), list) else ()

    def restored(self, obj: Object, dropped: list[str]) -> None:
        kind = obj["kind"]
        self.kinds.add(kind)
        self._restored_kinds.add(kind)
        for path in dict.fromkeys(dropped):
            if _BEARS_ON_SCHEDULING.search(path) and not (kind == "Pod" and path.startswith("status.")):
                self._dropped[kind, path] += 1
        if kind == "Node":
            self._kubelet_versions.add(dig(obj, "status", "nodeInfo", "kubeletVersion") or "")
        elif kind == CLAIMS.kind and (volume := obj["spec"].get("volumeName")):
            self._used[VOLUMES].add(("", volume))
        elif kind == "Pod" and not is_finished(obj):
            self._restored_pod(obj)

    def _restored_pod(self, pod: Object) -> None:
        spec = pod["spec"]
        self._restored_pods += 1
        self._schedulers[spec["schedulerName"]] += 1
        self._with_devices += "resourceClaims" in spec
        self.owner_kinds.add((controller_of(pod) or {}).get("kind", ""))
        _note_references(pod, self._used)

    def imported_earlier(self, pod: Object) -> None:
        self._had_restored_pods = True
        if not is_finished(pod):
            _note_references(pod, self._used_earlier)

    def reading_claims(self, store: Store) -> Steps[None]:
        """Comes before `caveats`."""
        for record in list(store.records(CLAIMS.name)) if VOLUMES.kind in self.kinds else ():
            if name := record.obj["spec"].get("volumeName"):
                self._used_earlier[VOLUMES].add(("", name))
            yield

    def settled(self) -> tuple[str, ...]:
        """How the caveats of earlier imports begin that this one, as a further part of a dump, has looked at afresh."""
        brought = sorted(self.kinds - self.unread)
        subjects = (subject for resource, subject in _REFERRED_TO.items() if resource.kind in brought)
        return (*(f"The import had no {kind} objects" for kind in brought if kind in self._restored_kinds), *subjects)

    def caveats(self, store: Store) -> list[str]:
        found = [] if self.is_complete else [*self._missing(store), *self._absent(store), *self._differences()]
        return list(dict.fromkeys([*self.remarks, *found]))

    def _missing(self, store: Store) -> Iterator[str]:
        matters = {**_MATTERS, **(_MATTERS_WITH_CLAIMS if self._used[CLAIMS] else {})} if self._restored_pods else {}
        for kind, effect in matters.items():
            no_such_owner = kind in ("ReplicaSet", "StatefulSet", "DaemonSet") and kind not in self.owner_kinds
            held_already = kind == "Node" and store.records(NODES.name)
            if (kind not in self.kinds or kind in self.unread) and not no_such_owner and not held_already:
                yield f"The import had no {kind} objects, so {effect}."
        if "Pod" not in self.kinds and not self._had_restored_pods:
            if "Node" in self._restored_kinds:
                yield "The import had no Pod objects, so its nodes look empty."
            if self._restored_kinds & _POD_OWNERS:
                yield "The import had no Pod objects, and its workloads make none until you change them."
        if others := sorted(self.unread - matters.keys()):
            yield f"These kinds could not be read: {', '.join(others)}."

    def _absent(self, store: Store) -> Iterator[str]:
        for resource, subject in _REFERRED_TO.items():
            keys = self._used[resource] | (self._used_earlier[resource] if resource.kind in self.kinds else set())
            if absent := sorted("/".join(filter(None, key)) for key in keys if not store.get(resource.name, key)):
                yield f"{subject} that were not imported: {_some(absent)}."

    def _differences(self) -> Iterator[str]:
        ours = ".".join(table()["version"].lstrip("v").split(".")[:2])
        versions = [self.server_version] if self.server_version else self._kubelet_versions
        if others := sorted({match[1] for each in versions if (match := _MINOR.match(each))} - {ours}):
            yield f"The cluster runs Kubernetes {', '.join(others)}; kubesim schedules as {ours} does."
        if (self._restored_pods or self._kubelet_versions) and not self.has_configuration:
            yield "The import had no scheduler configuration, so the simulator's own is assumed."
        if foreign := sorted(self._schedulers.keys() - {"default-scheduler"}):
            yield f"Some pods name another scheduler ({_some(foreign)}); only a profile of that name would place them."
        if self._with_devices:
            yield f"{self._with_devices} pods have resource claims, and device allocation (DRA) is not modelled."
        for (kind, path), count in sorted(self._dropped.items()):
            why = f"as unknown to {ours} or unreadable; it may bear on scheduling"
            yield f"{path} was dropped from {count} {kind} objects, {why}."
