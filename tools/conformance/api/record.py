"""Record the expected results of the cases from a real kube-apiserver.

Every case runs twice, the second time in reverse order, and is kept only if both runs agree.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tools.conformance.api.difference import differences
from tools.conformance.api.runner import start_case
from tools.conformance.api.server import NoAnswer, Server, reference_server
from tools.conformance.api.suite import (
    Case,
    Result,
    Step,
    add_selection_arguments,
    load_cases,
    load_expected,
    save_expected,
)
from tools.conformance.api.templates import CaseError


def vetted(step: Step, result: Result) -> Result:
    """Refuse a result which shows that the case itself is wrong."""
    if "given" in step and result["code"] != 201:
        raise CaseError(f"{result['step']} answered {result['code']}")
    if "mentions" in step and not all(result.get("mentions", {"": False}).values()):
        raise CaseError(f"{result['step']} does not mention {step['mentions']}")
    if "events" in step and len(result.get("events", [])) != step["events"]:
        raise CaseError(f"{result['step']} ended early: {result}")
    return result


def run_once(server: Server, cases: list[Case]) -> dict[str, list[Result]]:
    results = {}
    for case in cases:
        try:
            with start_case(server, case) as run:
                results[case.id] = [vetted(step, run.run(step)) for step in case.steps]
        except (CaseError, NoAnswer) as error:
            print(f"BROKEN {case.id}: {error}", flush=True)
    return results


def stable_results(server: Server, cases: list[Case]) -> dict[str, list[Result]]:
    first = run_once(server, cases)
    second = run_once(server, [case for case in reversed(cases) if case.id in first])
    stable = {}
    for case_id, results in second.items():
        if change := next(differences(first[case_id], results), None):
            print(f"UNSTABLE {case_id}: {change}")
        else:
            stable[case_id] = results
    return stable


def store(folder: Path, attempted: list[Case], recorded: dict[str, list[Result]]) -> None:
    """Replace the results of the attempted cases and keep those of the others."""
    for family in {case.family for case in attempted}:
        earlier = load_expected(folder, family)
        results = {
            case.name: recorded.get(case.id) if case in attempted else earlier.get(case.name)
            for case in load_cases(folder, [family])
        }
        save_expected(folder, family, {name: steps for name, steps in results.items() if steps})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_selection_arguments(parser)
    args = parser.parse_args()
    cases = load_cases(args.cases, args.family, args.case)
    with reference_server() as server:
        recorded = stable_results(server, cases)
    store(args.cases, cases, recorded)
    print(f"{len(recorded)} recorded, {len(cases) - len(recorded)} rejected")
    return 0 if cases and len(recorded) == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
