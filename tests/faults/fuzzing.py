"""A small cluster with some of everything, and ways to damage what describes it."""

import os

from kubesim.kube.objects import deep_copy
from tests.clients.samples import config_map, deployment, widget, widget_definition
from tests.scheduler.config.test_configuration import places_in
from tests.support.builders import make_node, make_pod, make_priority_class
from tests.support.controllers import make_budget, make_quota
from tests.support.storage import make_claim, make_class, make_volume, mounting

EFFORT = int(os.environ.get("KUBESIM_TESTS_FUZZ_EFFORT", "1"))  # multiplies the number of cases
_ANY = [None, True, -1, 0, 2**63, 1.5, "", "x", [], [None], [[]], [{}], {}, {"name": None}]
_OF_THE_SAME_TYPE = {
    str: ["", "x", "a", "-1", "1e30", "../A b", "\0\u00e9", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"],
    int: [-1, 0, 7, -(2**31)],
    bool: [False, True],
    list: [[], [{}]],
    dict: [{}],
}


def damaged(value, random):
    """A copy with one part of it removed or replaced."""
    holder = copy = deep_copy(value)
    *path, last = random.choice([place for place in places_in(value) if place and "managedFields" not in place[:-3]])
    for key in path:
        holder = holder[key]
    if (roll := random.random()) < 0.3:
        del holder[last]
    else:
        holder[last] = deep_copy(random.choice(_OF_THE_SAME_TYPE.get(type(holder[last]), _ANY) if roll < 0.8 else _ANY))
    return copy


def _named(api_version, kind, name, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def _workloads():
    def spec(name, *without):
        return {key: value for key, value in deployment(name, 2)["spec"].items() if key not in without}

    job = {"template": {"spec": make_pod("", "100m", restartPolicy="Never")["spec"]}, "completions": 2}
    claims = [{"metadata": {"name": "data"}, "spec": make_claim("", storageClassName="fast")["spec"]}]
    return [
        deployment("web", 2),
        _named("apps/v1", "StatefulSet", "db", **spec("db"), volumeClaimTemplates=claims),
        _named("apps/v1", "DaemonSet", "agent", **spec("agent", "replicas")),
        _named("batch/v1", "Job", "batch", **job),
        _named("batch/v1", "CronJob", "nightly", schedule="0 3 * * *", jobTemplate={"spec": job}),
    ]


def _choosy_pod(name, cpu):
    web = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "web"}}}
    rank = {"matchExpressions": [{"key": "rank", "operator": "Gt", "values": ["0"]}]}
    return make_pod(
        name,
        cpu,
        "1Gi",
        container={"ports": [{"containerPort": 80, "hostPort": 80}]},
        priorityClassName="high",
        volumes=mounting("disk"),
        tolerations=[{"key": "spot", "operator": "Equal", "value": "yes", "effect": "PreferNoSchedule"}],
        topologySpreadConstraints=[{**web, "maxSkew": 3, "whenUnsatisfiable": "DoNotSchedule"}],
        affinity={
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [rank]}},
            "podAntiAffinity": {
                "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 5, "podAffinityTerm": web}]
            },
        },
    )


def some_of_everything():
    taint = {"key": "spot", "value": "yes", "effect": "PreferNoSchedule"}
    return [
        widget_definition(),
        make_node("a", zone="one", labels={"rank": "1"}),
        make_node("b", zone="two", labels={"rank": "2"}, taints=[taint]),
        make_priority_class("high", 100),
        make_class("fast", waits=True),
        make_volume("disk"),
        make_claim("disk"),
        make_budget(minAvailable=1),
        make_quota({"pods": "50"}),
        _named("v1", "LimitRange", "limits", limits=[{"type": "Container", "defaultRequest": {"cpu": "10m"}}]),
        _named("v1", "Service", "web", selector={"app": "web"}, ports=[{"port": 80}]),
        config_map("settings", key="value"),
        widget("gadget", 3),
        *_workloads(),
        _choosy_pod("placed", "1"),
        _choosy_pod("stuck", "64"),
    ]
