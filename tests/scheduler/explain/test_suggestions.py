import pytest

from kubesim.kube.names import HOSTNAME, ZONE
from kubesim.kube.resources import PODS
from tests.support.builders import make_node, make_pod
from tests.support.explanations import carry_out, explain, load
from tests.support.sim import Sim

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
TAINT = {"key": "gpu", "value": "a100", "effect": "NoSchedule"}
WEB = {"app": "web"}
PORT = {"ports": [{"containerPort": 80, "hostPort": 80}]}
DISK = [{"name": "disk", "iscsi": {"targetPortal": "p:3260", "iqn": "iqn.2001-04.com.example:d", "lun": 0}}]


def gpus(count):
    return {"resources": {"limits": {"example.com/gpu": count}}}


def node_affinity(*terms):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def pod_rule(field, key, **term):
    return {field: {REQUIRED: [{"topologyKey": key, "labelSelector": {"matchLabels": WEB}, **term}]}}


def spread(key, **more):
    selector = {"matchLabels": WEB}
    return [{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector, **more}]


def mounting(claim):
    return [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]


def storage(name, mode="ReadWriteOnce", labels=None, **spec):
    size, shared = {"storage": "1Gi"}, {"accessModes": [mode], "storageClassName": ""}
    source = {"csi": {"driver": "disks.example.com", "volumeHandle": name}}
    volume = {
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {**shared, "capacity": size, **source, **spec},
    }
    claim = {"metadata": {"name": name}, "spec": {**shared, "resources": {"requests": size}, "volumeName": name}}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", **volume},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **claim},
    ]


def csi_node(name, count):
    drivers = [{"name": "disks.example.com", "nodeID": name, "allocatable": {"count": count}}]
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "CSINode",
        "metadata": {"name": name},
        "spec": {"drivers": drivers},
    }


A = make_node("a", zone="z1")
ELSEWHERE = {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(ZONE, "In", "z9")]}]}}
# The cluster, the pod, the plugins that must object, and words of the first suggestion.
CASES = {
    "a cordon": ([make_node("a", unschedulable=True)], {}, "NodeUnschedulable", "Uncordon a."),
    "a taint": ([make_node("a", taints=[TAINT])], {}, "TaintToleration", "Tolerate the taint gpu=a100:NoSchedule."),
    "a selector": ([A], {"nodeSelector": {"pool": "gpu"}}, "NodeAffinity", "Label a with pool=gpu."),
    "a zone is never relabelled": ([A], {"nodeSelector": {ZONE: "z2"}}, "NodeAffinity", f"Drop {ZONE}=z2"),
    "affinity expressions": (
        [make_node("a", labels={"old": "yes"})],
        {
            "affinity": node_affinity(
                {"matchExpressions": [expression("gen", "Gt", "4"), expression("old", "DoesNotExist")]}
            )
        },
        "NodeAffinity",
        "Drop gen>4, !old",
    ),
    "a named node that is missing": (
        [A],
        {"affinity": node_affinity({"matchFields": [expression("metadata.name", "In", "gone")]})},
        "NodeAffinity",
        "Drop metadata.name=gone",
    ),
    "a port": ([A, make_pod("old", container=PORT)], {"container": PORT}, "NodePorts", "Give up the host port 80."),
    "a port on the host's network": (
        [A, make_pod("old", container=PORT)],
        {"container": PORT, "hostNetwork": True},
        "NodePorts",
        "host port 80",
    ),
    "cpu and memory": (
        [A, make_pod("old", "3", "15Gi")],
        {"cpu": "1500m", "memory": "2Gi"},
        "NodeResourcesFit",
        "cpu request from 1500m to 1",
    ),
    "only the one pod that need go": (
        [A, make_pod("big", "3"), *(make_pod(f"small{n}", "100m") for n in range(10))],
        {"cpu": "2"},
        "NodeResourcesFit",
        "Delete the pod default/big.",
    ),
    "an init container": (
        [A],
        {"cpu": "1", "initContainers": [{"name": "init", "image": "i", "resources": {"requests": {"cpu": "5"}}}]},
        "NodeResourcesFit",
        "from 5 to 4",
    ),
    "devices": (
        [make_node("a", capacity={"example.com/gpu": "1"})],
        {"container": gpus("2")},
        "NodeResourcesFit",
        "example.com/gpu request from 2 to 1",
    ),
    "too many pods": ([make_node("a", capacity={"pods": "1"}), make_pod("old")], {}, "NodeResourcesFit", "default/old"),
    "skew": (
        [A, make_pod("old", labels=WEB)],
        {"labels": WEB, "topologySpreadConstraints": spread(ZONE, minDomains=2, matchLabelKeys=["rev"])},
        "PodTopologySpread",
        "maxSkew",
    ),
    "a missing topology label": ([A], {"topologySpreadConstraints": spread("rack")}, "PodTopologySpread", "Anyway"),
    "affinity": ([A], {"affinity": pod_rule("podAffinity", ZONE)}, "InterPodAffinity", "affinity to app=web"),
    "anti-affinity with label keys": (
        [A, make_pod("old", labels={**WEB, "rev": "1"})],
        {"labels": {"rev": "1"}, "affinity": pod_rule("podAntiAffinity", HOSTNAME, matchLabelKeys=["rev"])},
        "InterPodAffinity",
        "anti-affinity",
    ),
    "two terms that read alike": (
        [A],
        {
            "affinity": {
                "podAffinity": {
                    REQUIRED: [{"topologyKey": ZONE, "labelSelector": {}, "namespaces": [each]} for each in "xy"]
                }
            }
        },
        "InterPodAffinity",
        "(term 2)",
    ),
    "a pod that a finalizer would keep": (
        [A, {**make_pod("old", "4"), "metadata": {"name": "old", "finalizers": ["example.com/hold"]}}],
        {"cpu": "1"},
        "NodeResourcesFit",
        "Raise a's allocatable cpu",
    ),
    "another node's pod objects": (
        [A, make_node("b", zone="z1"), make_pod("shy", nodeName="b", affinity=pod_rule("podAntiAffinity", ZONE))],
        {"labels": WEB},
        "InterPodAffinity",
        "Delete the pod default/shy.",
    ),
    "a missing claim": (
        [A],
        {"volumes": mounting("none")},
        "VolumeBinding VolumeRestrictions VolumeZone NodeVolumeLimits",
        'claim "none"',
    ),
    "a volume elsewhere": (
        [A, *storage("v", nodeAffinity=ELSEWHERE)],
        {"volumes": mounting("v")},
        "VolumeBinding",
        'claim "v"',
    ),
    "a volume's zone": ([A, *storage("v", labels={ZONE: "z9"})], {"volumes": mounting("v")}, "VolumeZone", 'claim "v"'),
    "a disk in use": ([A, make_pod("old", volumes=DISK)], {"volumes": DISK}, "VolumeRestrictions", "default/old"),
    "a claim for one pod": (
        [A, make_node("b"), *storage("v", "ReadWriteOncePod"), make_pod("old", nodeName="b", volumes=mounting("v"))],
        {"volumes": mounting("v")},
        "VolumeRestrictions",
        "Delete the pod default/old.",
    ),
    "the limit of volumes": (
        [A, csi_node("a", 1), *storage("v"), *storage("w"), make_pod("old", volumes=mounting("w"))],
        {"volumes": mounting("v")},
        "NodeVolumeLimits",
        "Delete the pod default/old.",
    ),
    "device claims": (
        [A],
        {"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]},
        "DynamicResources",
        "resourceClaims",
    ),
    "gates": ([A], {"schedulingGates": [{"name": "quota"}]}, "", "Remove the scheduling gate quota."),
    "gates and a taint": (
        [make_node("a", taints=[TAINT])],
        {"schedulingGates": [{"name": "quota"}]},
        "TaintToleration",
        "gate quota, and tolerate",
    ),
    "an unknown scheduler": ([A], {"schedulerName": "volcano"}, "", "schedulerName to default-scheduler"),
    "everything at once": (
        [
            make_node("a", taints=[TAINT], unschedulable=True),
            make_pod("old", "3", nodeName="a", container=PORT, labels=WEB),
        ],
        {
            "cpu": "2",
            "container": PORT,
            "nodeSelector": {"pool": "x"},
            "affinity": pod_rule("podAntiAffinity", HOSTNAME),
        },
        "NodeUnschedulable TaintToleration NodeAffinity NodePorts NodeResourcesFit InterPodAffinity",
        "Uncordon a",
    ),
}


def pending_in(cluster, pod):
    sim = Sim()
    load(sim, cluster, [make_pod("new", **pod)])
    assert sim.node_of("new") is None
    return sim


@pytest.mark.parametrize(("cluster", "pod", "plugins", "words"), CASES.values(), ids=CASES)
def test_each_suggestion_places_the_pod(cluster, pod, plugins, words):
    sim = pending_in(cluster, pod)
    explained = explain(sim, "new")
    sim.assert_nothing_stored_was_changed()

    assert {each["plugin"] for each in explained["reasons"]} == set(plugins.split())
    assert words in explained["suggestions"][0]["text"]
    assert explained["suggestions"][0]["node"] == explained["nodes"][0]["name"]
    for suggestion in explained["suggestions"]:
        sim = pending_in(cluster, pod)
        carry_out(sim, suggestion)
        assert sim.node_of("new"), (suggestion["text"], sim.message_of("new"))


def test_every_filter_plugin_has_a_case(sim):
    filters = sim.clients["scheduler"].component.setup.profiles["default-scheduler"].at["filter"]
    covered = {plugin for _, _, plugins, _ in CASES.values() for plugin in plugins.split()}

    # A pod with a nodeName is never Pending.
    assert {each.name for each in filters} - covered == {"NodeName"}


def test_a_daemon_sets_pod_is_never_suggested_for_deletion(sim):
    agent = {"containers": make_pod("agent", "4")["spec"]["containers"]}
    template = {"metadata": {"labels": WEB}, "spec": agent}
    spec = {"selector": {"matchLabels": WEB}, "template": template}
    daemon_set = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": spec}
    load(sim, [A, daemon_set], [make_pod("new", "1")])

    assert len(sim.list(PODS)) == 2
    assert [each["text"] for each in explain(sim, "new")["suggestions"]] == ["Raise a's allocatable cpu from 4 to 5."]


@pytest.mark.parametrize(("owner", "nodes"), [("DaemonSet", {"own"}), ("ReplicaSet", {"own", "roomy"})])
def test_a_daemon_sets_pod_is_never_sent_to_another_node(owner, nodes):
    sim = Sim(components=("scheduler",))
    pod = make_pod("p", "2", affinity=node_affinity({"matchFields": [expression("metadata.name", "In", "own")]}))
    reference = {"apiVersion": "apps/v1", "kind": owner, "name": "agent", "uid": "1", "controller": True}
    pod["metadata"]["ownerReferences"] = [reference]
    sim.create(make_node("own", cpu="1"), make_node("roomy", cpu="4"), pod)
    sim.settle()
    assert {each["node"] for each in explain(sim, "p")["suggestions"]} == nodes
