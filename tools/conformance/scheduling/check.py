"""Checks a running kubesim against results recorded from kube-scheduler 1.34.3. It resets the server."""

from __future__ import annotations

import argparse
import http.client
import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools.conformance.scheduling.cluster import (
    ApiError,
    Cluster,
    Json,
    Stalled,
    bound_node,
    nominated_node,
    poll,
    read_cases,
    scheduled_condition,
)

DEFAULT_CASES = Path(__file__).resolve().parent / "cases"
FILTER_RESULT = "kube-scheduler-simulator.sigs.k8s.io/filter-result"
FINAL_SCORES = "kube-scheduler-simulator.sigs.k8s.io/finalscore-result"
STALL_LIMIT = 3
SHORT_DIFF_LINES = 4
STEP_ERRORS = (ApiError, Stalled, KeyError, ValueError)


def annotation(pod: Json, name: str) -> Json | None:
    text = (pod["metadata"].get("annotations") or {}).get(name)
    return None if text is None else json.loads(text) or {}


def differs(what: str, expected: object, got: object) -> Iterator[str]:
    if expected != got:
        yield f"{what}:\n      expected {expected}\n      got      {got}"


def describe(pod: Json) -> str:
    return f"bound to {node}" if (node := bound_node(pod)) else f"unbound: {scheduled_condition(pod).get('message')}"


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, (ApiError, Stalled)) else f"malformed response: {error!r}"


def outcome_diff(expect: Json, pod: Json) -> Iterator[str]:
    if expect["outcome"] == "preempts":
        if (bound_node(pod) or nominated_node(pod)) != expect["nominated"]:
            yield f"expected preemption on {expect['nominated']}; nominated {nominated_node(pod)}, {describe(pod)}"
    elif expect["outcome"] == "scheduled":
        if bound_node(pod) not in expect["best"]:
            yield f"expected one of {expect['best']}; {describe(pod)}"
    elif bound_node(pod):
        yield f"expected: {expect['message']}; {describe(pod)}"
    else:
        yield from differs("reason", expect["reason"], scheduled_condition(pod).get("reason"))
        yield from differs("message", expect["message"], scheduled_condition(pod).get("message"))
        yield from differs("nominated node", None, nominated_node(pod))


def feasible_diff(expected: list[str], verdicts: Json) -> Iterator[str]:
    objections = {
        node: {plugin: verdict for plugin, verdict in by_plugin.items() if verdict != "passed"}
        for node, by_plugin in verdicts.items()
    }
    feasible = {node for node, objection in objections.items() if not objection}
    for node in sorted(feasible.difference(expected)):
        yield f"{node} should have been filtered out"
    for node in sorted(set(expected) - feasible):
        yield f"{node} should be feasible; got {objections.get(node, 'no filter result')}"


def score_diff(expect: Json, got: Json) -> Iterator[str]:
    """A plugin that is absent, on either side, counts as 0."""
    nodes, recorded = expect["feasible"], expect["scores"]
    for plugin in sorted({*recorded, *(plugin for by_plugin in got.values() for plugin in by_plugin)}):
        yield from differs(
            f"{plugin} scores on {' '.join(nodes)}",
            recorded.get(plugin, [0] * len(nodes)),
            [int(got.get(node, {}).get(plugin, 0)) for node in nodes],
        )


class Checker(Cluster):
    def __init__(self, url: str, timeout: float, outcome_only: bool) -> None:
        super().__init__(url, timeout)
        self.outcome_only = outcome_only
        self.grace = timeout / 5  # for what follows "shortly after" an attempt

    def set_up(self, case: Json) -> None:
        self.request("PUT", "/api/v1/reset")
        if "config" in case:
            self.request("POST", "/api/v1/schedulerconfiguration", case["config"])
        self.load(case["objects"])

    def set_status(self, obj: Json, status: Json) -> None:
        if "nominatedNodeName" in status:  # Else this write would race with the report of the pod's first attempt.
            self.wait_for_attempt(obj)
        super().set_status(obj, status)

    def check_probe(self, case: Json, probe: Json) -> list[str]:
        self.create(probe["pod"])
        try:
            return list(self._diff(case, probe["pod"], probe["expect"]))
        finally:
            self.force_delete(probe["pod"])

    def _diff(self, case: Json, pod: Json, expect: Json) -> Iterator[str]:
        yield from differs("state while gated", expect.get("gated", []), self.lift_gates(pod))
        stored = self.wait_for_attempt(pod)
        if expect["outcome"] == "preempts":
            stored = self._wait_for_preemption(case, pod, expect["victims"])
        elif not self.outcome_only:
            yield from self._annotation_diff(pod, expect)
        yield from outcome_diff(expect, stored)
        if "victims" in expect:
            yield from differs("victims", expect["victims"], self.victims(case["objects"]))

    def _wait_for_preemption(self, case: Json, pod: Json, victims: list[str]) -> Json:
        def carried_out() -> bool:
            stored = self.get(pod)
            return bool(
                bound_node(stored) or (nominated_node(stored) and set(victims) <= set(self.victims(case["objects"])))
            )

        poll(carried_out, self.grace)
        return self.get(pod)

    def _annotation_diff(self, pod: Json, expect: Json) -> Iterator[str]:
        wanted = [FILTER_RESULT, FINAL_SCORES] if expect.get("scores") else [FILTER_RESULT]

        def annotated() -> Json | None:
            stored = self.get(pod)
            return stored if all(annotation(stored, name) is not None for name in wanted) else None

        try:
            if not (stored := poll(annotated, self.grace)):
                raise Stalled(f"waited {self.grace:g} s for the result annotations (--outcome-only does without them)")
            yield from feasible_diff(expect.get("feasible", []), annotation(stored, FILTER_RESULT) or {})
            if expect["outcome"] == "scheduled":
                yield from score_diff(expect, annotation(stored, FINAL_SCORES) or {})
        except (ValueError, TypeError, AttributeError) as error:
            yield f"malformed result annotation: {error}"


@dataclass
class Run:
    """Runs cases and counts passes. A probe that is never reached counts as failed."""

    checker: Checker
    command: str
    verbose: bool
    passed: Counter[str] = field(default_factory=Counter)
    stalls: int = 0
    answered: bool = False

    def run_families(self, families: dict[str, list[Json]]) -> None:
        for family, cases in families.items():
            self.stalls = 0
            for case in cases:
                if self.stalls < STALL_LIMIT:
                    self.run_case(case)
            if self.stalls >= STALL_LIMIT:
                print(f"giving up on {family if self.answered else 'the server'}: {STALL_LIMIT} waits in a row ran out")
                if not self.answered:
                    return

    def run_case(self, case: Json) -> None:
        try:
            self.checker.set_up(case)
        except STEP_ERRORS as error:
            self.stalls += isinstance(error, Stalled)
            self.report(case, "set-up", [explain(error)])
            return
        for probe in case["probes"]:
            if self.stalls < STALL_LIMIT:
                self.run_probe(case, probe)

    def run_probe(self, case: Json, probe: Json) -> None:
        try:
            diff = self.checker.check_probe(case, probe)
            self.stalls, self.answered = 0, True
        except STEP_ERRORS as error:
            self.stalls += isinstance(error, Stalled)
            diff = [explain(error)]
        self.passed[case["family"]] += not diff
        self.report(case, probe["pod"]["metadata"]["name"], diff)
        if diff and self.verbose:
            print(f"    probe: {json.dumps(probe['pod'])}")

    def report(self, case: Json, step: str, diff: list[str]) -> None:
        if not diff:
            if self.verbose:
                print(f"ok   {case['id']} {step}")
            return
        shown = diff if self.verbose else diff[:SHORT_DIFF_LINES]
        print(f"FAIL {case['id']} {step}", *shown, sep="\n    ")
        if len(shown) < len(diff):
            print(f"    and {len(diff) - len(shown)} more")
        print(f"    re-run: {self.command} --case {case['id']} -v", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", required=True, metavar="URL", help="for example http://127.0.0.1:1212")
    parser.add_argument("--cases", type=Path, default=DEFAULT_CASES, metavar="DIR")
    parser.add_argument("--family", nargs="+", action="extend", metavar="NAME")
    parser.add_argument("--case", nargs="+", action="extend", metavar="ID")
    parser.add_argument("--outcome-only", action="store_true", help="do not read the result annotations")
    parser.add_argument("--timeout", type=float, default=5, metavar="SECONDS", help="longest wait for one step")
    parser.add_argument("-v", "--verbose", action="store_true", help="list passes too, and show whole diffs")
    args = parser.parse_args()
    if not args.server.startswith("http://"):
        parser.error("--server must start with http://")
    return args


def select_cases(args: argparse.Namespace) -> dict[str, list[Json]]:
    cases = read_cases(args.cases)
    for key, wanted in (("family", args.family), ("id", args.case)):
        if unknown := set(wanted or []) - {case[key] for case in cases}:
            sys.exit(f"no case in {args.cases} has the {key} {', '.join(sorted(unknown))}")
        cases = [case for case in cases if not wanted or case[key] in wanted]
    families: dict[str, list[Json]] = {}
    for case in cases:
        families.setdefault(case["family"], []).append(case)
    return families


def rerun_command(args: argparse.Namespace) -> str:
    return shlex.join(
        [
            sys.argv[0],
            "--server",
            args.server,
            *(["--cases", str(args.cases)] if args.cases != DEFAULT_CASES else []),
            *(["--outcome-only"] if args.outcome_only else []),
        ]
    )


def main() -> int:
    args = parse_arguments()
    families = select_cases(args)
    run = Run(Checker(args.server, args.timeout, args.outcome_only), rerun_command(args), args.verbose)
    try:
        run.run_families(families)
    except (OSError, http.client.HTTPException) as error:
        print(f"giving up on the server: {args.server}: {error!r}")
    totals = {family: sum(len(case["probes"]) for case in cases) for family, cases in families.items()}
    print(f"\n{'family':16}{'passed':>8}{'failed':>8}")
    for family, total in totals.items():
        print(f"{family:16}{run.passed[family]:8}{total - run.passed[family]:8}")
    passed = sum(run.passed.values())
    failed = sum(totals.values()) - passed
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
