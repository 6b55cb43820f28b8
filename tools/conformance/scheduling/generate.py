"""Prints random scheduling cases as JSON Lines, without expected values; record.py adds those."""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Iterator

from tools.conformance.scheduling.cluster import KINDS, Json
from tools.conformance.scheduling.families import FAMILIES, Case


def taint_cordoned(nodes: list[Json]) -> None:
    """A cluster's node controller adds this taint, so a case is the same with or without that controller."""
    for node in nodes:
        if node.get("spec", {}).get("unschedulable"):
            node["spec"].setdefault("taints", []).append(
                {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
            )


def generate_case(seed: int, family: str, index: int) -> Json:
    case = Case(random.Random(f"{seed}/{family}/{index}"), index)
    FAMILIES[family][0](case)
    taint_cordoned(case.nodes)
    result: Json = {"id": f"{family}-{index + 1:03}", "family": family}
    if case.profiles:
        result["config"] = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "profiles": case.profiles,
        }
    result["objects"] = sorted(case.objects, key=lambda obj: list(KINDS).index(obj["kind"]))
    result["probes"] = [{"pod": pod} for pod in case.probes]
    return result


def generate_family(seed: int, family: str, scale: float) -> Iterator[Json]:
    for index in range(max(1, round(FAMILIES[family][1] * scale))):
        yield generate_case(seed, family, index)


def compact(case: Json) -> str:
    return json.dumps(case, separators=(",", ":"))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of cases (1: about 1,400 probes)")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES), metavar="NAME")
    return parser


def main() -> None:
    args = argument_parser(__doc__).parse_args()
    for family in args.family:
        for case in generate_family(args.seed, family, args.scale):
            print(compact(case))


if __name__ == "__main__":
    main()
