"""Adds nodes like a template, with the DaemonSet pods that would come with them."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from kubesim.controllers.workloads.daemon_placement import Placement
from kubesim.kube import marks
from kubesim.kube.errors import UserError
from kubesim.kube.names import HOSTNAME
from kubesim.kube.objects import Object, controller_of, deep_copy, dig, is_finished, labels_of
from kubesim.kube.resources import CSI_NODES, DAEMON_SETS, NODES, PODS
from kubesim.simulation.importing.manifests import apply_all
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.nodes import CAPACITY
from kubesim.simulation.questions.additions import check_spelling
from kubesim.simulation.questions.stand_ins import recreate, stored_owner, wake
from kubesim.simulation.sources.items import NOTE_KIND, Item

# These describe one node's health or fate, which a new node would not share.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedBy", "DeletionCandidateOf")
_FORMS = (
    (("metadata", "labels"), dict),
    (("spec", "taints"), list),
    (("status", "capacity"), dict),
    (("status", "allocatable"), dict),
)
_OS, _ARCH = "kubernetes.io/os", "kubernetes.io/arch"


def node_templates(items: Iterable[Item], source: str) -> list[Item]:
    templates = [item for item in items if item.obj["kind"] != NOTE_KIND]
    if not templates or any(item.obj["kind"] != NODES.kind for item in templates):
        raise UserError(f"--node-template: {source} must hold one or more Nodes, and nothing else")
    for node, origin, _ in templates:
        if not (dig(node, "status", "allocatable") or dig(node, "status", "capacity")):
            raise UserError(f"{origin}: status.capacity: a node template needs it, or status.allocatable")
        for path, form in _FORMS:
            if not isinstance(dig(node, *path) or form(), form):
                raise UserError(f"{origin}: {'.'.join(path)}: must be a {'map' if form is dict else 'list'}")
    for template in templates:
        check_spelling(template)
    return templates


def _as_registered(template: Item, usual_arch: str) -> Item:
    """With what every kubelet adds, and a template written by hand leaves out. DaemonSets select on these labels."""
    node, labels = template.obj, dict(dig(template.obj, "metadata", "labels") or {})
    for key, usual in ((_OS, "linux"), (_ARCH, usual_arch)):
        labels.setdefault(f"beta.{key}", labels.setdefault(key, labels.get(f"beta.{key}", usual)))
    pods = dig(node, "status", "capacity", "pods") or CAPACITY["pods"]
    status = {key: {"pods": pods, **room} for key in ("capacity", "allocatable") if (room := node["status"].get(key))}
    metadata = {"name": dig(node, "metadata", "name"), "labels": labels}
    return Item({**node, "metadata": metadata, "status": status}, template.origin)


def _copies(cluster: LocalCluster, template: Item, name: str) -> list[Item]:
    """The node, and its CSINode if the template is one of the cluster's own."""
    node, origin, _ = template
    taints = dig(node, "spec", "taints") or []
    lasting = [each for each in taints if not str(dig(each, "key")).startswith(_PASSING_TAINTS)]
    metadata, status = {"name": name, "labels": {**labels_of(node), HOSTNAME: name}}, node["status"]
    made = [
        {"apiVersion": "v1", "kind": NODES.kind, "metadata": metadata, "spec": {"taints": lasting}, "status": status}
    ]
    if drivers := cluster.server.store.get(CSI_NODES.name, ("", str(dig(node, "metadata", "name")))):
        made.append({**drivers.obj, "metadata": {"name": name}})
    return [Item(each, origin) for each in made]


class NodeAdder:
    def __init__(self, cluster: LocalCluster, templates: list[Item]) -> None:
        """Learns the DaemonSets that no controller here acts for, each from one of its pods."""
        arches = Counter(labels_of(each.obj).get(_ARCH) for each in cluster.server.store.records(NODES.name))
        usual_arch = next((arch for arch, _ in arches.most_common() if arch), "amd64")
        self._templates, self.kinds = [_as_registered(each, usual_arch) for each in templates], len(templates)
        self._samples: dict[str, Object] = {}
        for record in cluster.server.store.records(PODS.name):
            pod = record.obj if b'"DaemonSet"' in record.json else None
            if pod and (owner := controller_of(pod)) and owner["kind"] == DAEMON_SETS.kind and not is_finished(pod):
                daemon_set = stored_owner(cluster, pod, DAEMON_SETS)
                if daemon_set is None or marks.is_dormant(daemon_set):
                    # A pod's own node affinity has been replaced by its node's name; the template has the real one.
                    spec = deep_copy(pod["spec"])
                    spec["affinity"] = {
                        **spec.get("affinity", {}),
                        "nodeAffinity": dig(daemon_set, "spec", "template", "spec", "affinity", "nodeAffinity") or {},
                    }
                    spec.pop("nodeName", None)
                    self._samples.setdefault(owner["uid"], {**pod, "spec": spec})
        self._guessed = sum(stored_owner(cluster, pod, DAEMON_SETS) is None for pod in self._samples.values())

    def caveats(self) -> Iterator[str]:
        if any("allocatable" not in each.obj["status"] for each in self._templates):
            yield "The template has no status.allocatable, so none of its capacity is reserved for the system."
        if self._guessed:
            yield f"{self._guessed} DaemonSets are known only by their pods, which do not show a node affinity."

    def add(self, cluster: LocalCluster, count: int) -> None:
        store = cluster.server.store
        for record in list(store.records(DAEMON_SETS.name)):
            if marks.is_dormant(record.obj) and record.obj["metadata"]["uid"] not in self._samples:
                wake(cluster, DAEMON_SETS, record.obj)
        names = (
            name for name in map("new-node-{}".format, itertools.count(1)) if not store.get(NODES.name, ("", name))
        )
        templates = (self._templates[number % len(self._templates)] for number in range(count))
        items = [
            item for template, name in zip(templates, names, strict=False) for item in _copies(cluster, template, name)
        ]
        nodes = [record.obj for record in apply_all(cluster.server.registry, items) if record.obj["kind"] == NODES.kind]
        for pod in self._samples.values():
            placement = Placement(pod["spec"])
            for node in nodes:
                if placement.judge(node)[0]:
                    recreate(cluster, pod, placement.spec_for(node["metadata"]["name"]))
        cluster.settle()
