"""Generates cases, runs each twice on the real kube-scheduler, and keeps the probes on which both runs agree."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from pathlib import Path

from tools.conformance.scheduling.cluster import (
    KINDS,
    ApiError,
    Cluster,
    Json,
    Stalled,
    bound_node,
    collection_path,
    namespace_of,
    nominated_node,
    object_path,
    pod_key,
    poll,
    scheduled_condition,
)
from tools.conformance.scheduling.generate import argument_parser, compact, generate_family
from tools.conformance.scheduling.plugin_coverage import print_coverage
from tools.controlplane import ControlPlane

HERE = Path(__file__).resolve().parent
SCHEDULER_FLAGS = ["--vmodule=schedule_one=10,eventhandlers=3,preemption=5"]
# Nothing here would remove the protection finalizers, and every object has to go between cases.
APISERVER_FLAGS = ["--disable-admission-plugins=StorageObjectInUseProtection"]
# Within these kinds a name always stands for the same content, so they can stay between cases.
LASTING_KINDS = ("Namespace", "PriorityClass", "RuntimeClass")
SCORE_LINE = r'"Plugin scored node for pod".* pod="{pod}" plugin="(\w+)" node="([^"]+)" score=(-?\d+)'
TOTAL_LINE = r'"Calculated node\'s final score for pod".* pod="{pod}" node="([^"]+)" score=(-?\d+)'


class ReferenceCluster(Cluster):
    """The real control plane. Its scheduler starts after a case is loaded, so its caches are complete."""

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(plane.url, 60, plane.token, plane.tls)
        self.plane = plane
        self._lasting: set[str] = set()
        self._used_kinds: set[str] = set()

    def create(self, obj: Json) -> None:
        self._used_kinds.add(obj["kind"])
        if obj["kind"] not in LASTING_KINDS:
            super().create(obj)
        elif object_path(obj) not in self._lasting:
            super().create(obj)
            self._lasting.add(object_path(obj))
            if obj["kind"] == "PriorityClass":
                self.wait_for(lambda: self._admits(obj), "admission to see a new priority class")

    def _admits(self, priority_class: Json) -> bool:
        spec = {"priorityClassName": priority_class["metadata"]["name"], "containers": [{"name": "c", "image": "app"}]}
        try:
            self.request(
                "POST", collection_path("Pod", "default") + "?dryRun=All", {"metadata": {"name": "try"}, "spec": spec}
            )
        except ApiError:
            return False
        return True

    def wipe(self) -> None:
        self.plane.stop("kube-scheduler")
        for kind in reversed(KINDS):
            if kind in self._used_kinds and kind not in LASTING_KINDS:
                self._wipe_kind(kind)
        self._used_kinds.clear()

    def _wipe_kind(self, kind: str) -> None:
        objects = [obj for obj in self.items(kind) if (kind, obj["metadata"]["name"]) != ("Service", "kubernetes")]
        for obj in objects:
            if obj["metadata"].get("finalizers"):
                self.request("PATCH", object_path(obj), {"metadata": {"finalizers": None}})
            if kind == "Service":
                self.force_delete(obj)
        if kind != "Service":
            for path in {collection_path(kind, namespace_of(obj)) for obj in objects}:
                self.request("DELETE", path + "?gracePeriodSeconds=0")

    def start_scheduler(self, config: Json | None) -> None:
        self.plane.start_scheduler(self.plane.kubeconfig, config, SCHEDULER_FLAGS)

    def log(self) -> str:
        return self.plane.log("kube-scheduler").read_text()

    def wait_for_log(self, message: str, pod: Json) -> None:
        line = re.compile(f'"{message}".*"{pod_key(pod)}"')
        self.wait_for(lambda: line.search(self.log()), f'"{message}" for {pod_key(pod)}')


def scheduled_result(log: str, pod: Json, node: str) -> Json:
    totals = {name: int(total) for name, total in re.findall(TOTAL_LINE.format(pod=pod_key(pod)), log)}
    by_plugin: dict[str, dict[str, int]] = defaultdict(dict)
    for plugin, name, score in re.findall(SCORE_LINE.format(pod=pod_key(pod)), log):
        by_plugin[plugin][name] = int(score)
    feasible = sorted(totals) or [node]
    best = [name for name in feasible if totals.get(name) == max(totals.values(), default=None)]
    assert node in best, f"{pod_key(pod)} went to {node}, which is not among the top totals {totals}"
    scores = {plugin: [by_node[name] for name in feasible] for plugin, by_node in sorted(by_plugin.items())}
    return {"outcome": "scheduled", "feasible": feasible, "scores": scores, "best": best}


def preemption_result(cluster: ReferenceCluster, case: Json, pod: Json, node: str) -> Json:
    """Also finishes the victims' deletion, to confirm that the pod then lands where it was nominated."""
    cluster.wait_for_log("Async Preemption finished completely", pod)
    victims = cluster.victims(case["objects"])
    for obj in case["objects"]:
        if obj["kind"] == "Pod" and pod_key(obj) in victims:
            cluster.force_delete(obj)
    landed = poll(lambda: bound_node(cluster.get(pod)), 5)
    if landed != node or cluster.victims(case["objects"]) != victims:
        raise Stalled(f"{pod_key(pod)} was nominated to {node} but ended on {landed}")
    return {"outcome": "preempts", "nominated": node, "victims": victims}


def record_probe(cluster: ReferenceCluster, case: Json, pod: Json) -> Json:
    cluster.create(pod)
    gated = cluster.lift_gates(pod)
    stored = cluster.wait_for_attempt(pod)
    if node := bound_node(stored):
        result = scheduled_result(cluster.log(), pod, node)
    elif node := nominated_node(stored):
        result = preemption_result(cluster, case, pod, node)
    else:
        condition = scheduled_condition(stored)
        result = {"outcome": "unschedulable", "reason": condition["reason"], "message": condition["message"]}
    if "priorityClassName" in pod["spec"]:
        result.setdefault("victims", cluster.victims(case["objects"]))
    cluster.force_delete(pod)
    if result["outcome"] != "unschedulable":
        cluster.wait_for_log("Delete event for scheduled pod", pod)
    return {**result, **({"gated": gated} if gated else {})}


def run_case(cluster: ReferenceCluster, case: Json) -> list[Json]:
    cluster.wipe()
    cluster.load(case["objects"])
    cluster.start_scheduler(case.get("config"))
    return [record_probe(cluster, case, probe["pod"]) for probe in case["probes"]]


def stable_probes(cluster: ReferenceCluster, case: Json) -> list[Json]:
    try:
        first, second = run_case(cluster, case), run_case(cluster, case)
    except (ApiError, Stalled) as error:
        print(f"dropped {case['id']}: {error}", flush=True)
        return []
    kept = []
    for probe, one, other in zip(case["probes"], first, second, strict=False):
        if one == other:
            kept.append({**probe, "expect": one})
        else:
            print(f"dropped {case['id']} {pod_key(probe['pod'])}: the runs disagree\n  {one}\n  {other}", flush=True)
    return kept


def record_family(cluster: ReferenceCluster, cases: list[Json], path: Path) -> None:
    started = time.monotonic()
    recorded = [{**case, "probes": probes} for case in cases if (probes := stable_probes(cluster, case))]
    path.write_text("".join(compact(case) + "\n" for case in recorded))
    generated, kept = (sum(len(case["probes"]) for case in group) for group in (cases, recorded))
    print(f"{path.stem}: kept {kept} of {generated} probes in {time.monotonic() - started:.0f} s", flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--out", type=Path, default=HERE / "cases", metavar="DIR")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with ControlPlane(APISERVER_FLAGS) as plane:
        plane.start_controllers(plane.kubeconfig, "persistentvolume-binder-controller")
        cluster = ReferenceCluster(plane)
        for family in args.family:
            record_family(cluster, list(generate_family(args.seed, family, args.scale)), args.out / f"{family}.jsonl")
    print_coverage(args.out)


if __name__ == "__main__":
    main()
