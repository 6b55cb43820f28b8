"""Prints what a folder of recorded cases exercises: plugin_coverage.py [DIR]"""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tools.conformance.scheduling.cluster import Json, read_cases

REASON_PATTERNS = {
    "NodeUnschedulable": r"were unschedulable",
    "TaintToleration": r"untolerated taint",
    "NodeAffinity": r"node affinity/selector|scheduler-enforced|affinity terms conflict|\[NodeAffinity\]",
    "NodePorts": r"free ports",
    "NodeResourcesFit": r"Insufficient|Too many pods",
    "VolumeRestrictions": r"ReadWriteOncePod|no available disk|\" not found",
    "NodeVolumeLimits": r"max volume count",
    "VolumeBinding": r"PersistentVolume's node affinity|persistent volumes to bind|unbound immediate|being deleted",
    "VolumeZone": r"volume zone",
    "PodTopologySpread": r"topology spread",
    "InterPodAffinity": r"pod affinity rules|anti-affinity rules",
}
COLUMNS = ["cases", "probes", "all fit", "some fit", "one fits", "none fits", "preempts"]


def outcome_column(case: Json, expect: Json) -> str:
    if expect["outcome"] != "scheduled":
        return "preempts" if expect["outcome"] == "preempts" else "none fits"
    nodes = sum(obj["kind"] == "Node" for obj in case["objects"])
    return {nodes: "all fit", 1: "one fits"}.get(len(expect["feasible"]), "some fit")


def print_outcomes(cases: list[Json]) -> None:
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        rows[case["family"]].update(cases=1, probes=len(case["probes"]))
        rows[case["family"]].update(outcome_column(case, probe["expect"]) for probe in case["probes"])
    print(f"{'family':16}" + "".join(f"{column:>11}" for column in COLUMNS))
    for family, row in {**rows, "total": sum(rows.values(), Counter())}.items():
        print(f"{family:16}" + "".join(f"{row[column]:11}" for column in COLUMNS))


def print_plugins(cases: list[Json]) -> None:
    """Rejections are a lower bound: kube-scheduler gives its reasons only when no node fits."""
    rejected, ranked = Counter[str](), Counter[str]()
    for expect in (probe["expect"] for case in cases for probe in case["probes"]):
        rejected.update(
            name for name, pattern in REASON_PATTERNS.items() if re.search(pattern, expect.get("message", ""))
        )
        ranked.update(name for name, scores in expect.get("scores", {}).items() if len(set(scores)) > 1)
    print(f"\n{'probes in which the plugin':34}{'is named as rejecting':>22}{'gave differing scores':>24}")
    for name in dict.fromkeys([*REASON_PATTERNS, *sorted(ranked)]):
        print(f"{name:34}{rejected[name]:22}{ranked[name]:24}")


def print_coverage(folder: Path) -> None:
    cases = read_cases(folder)
    print_outcomes(cases)
    print_plugins(cases)


if __name__ == "__main__":
    print_coverage(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "cases")
