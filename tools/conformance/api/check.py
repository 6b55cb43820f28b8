"""Check an API server against the results recorded from a real kube-apiserver.

With --server, the server is first emptied with PUT /api/v1/reset.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.conformance.api.difference import differences, show
from tools.conformance.api.runner import start_case
from tools.conformance.api.server import NoAnswer, Request, Server, reference_server
from tools.conformance.api.suite import Case, Result, add_selection_arguments, load_cases, load_expected, title_of
from tools.conformance.api.templates import CaseError

MAX_DIFFERENCES = 6
MAX_SILENT_CASES = 3


@contextmanager
def emptied_server(url: str) -> Iterator[Server]:
    server = Server(url.rstrip("/"))
    try:
        if (code := server.send(Request("PUT", "/api/v1/reset")).code) != 202:
            print(f"note: PUT /api/v1/reset answered {code}; going on without it")
    except NoAnswer as error:
        print(f"note: PUT /api/v1/reset: {error}")
    yield server


def responds(server: Server) -> bool:
    try:
        server.send(Request("GET", "/api/v1/namespaces/default"))
    except NoAnswer:
        return False
    return True


def step_problems(expected: Result, actual: Result) -> list[str]:
    """When the HTTP code or exit status is wrong, comparing the rest field by field would only add noise."""
    for key in ("code", "exit"):
        if problems := list(differences(expected.get(key), actual.get(key), key)):
            if failure := expected.get("failure"):
                problems.append(f"expected {failure['reason']}: {failure.get('message') or failure.get('causes', '')}")
            return problems
    return list(differences(expected, actual))


def case_problems(server: Server, case: Case, expected: list[Result]) -> list[str]:
    """The first step that departs from the recording, followed by how; empty if the case passes."""
    if [result["step"] for result in expected] != [title_of(step) for step in case.steps]:
        return ["the recording is missing or out of date: run record.py"]
    place = "set-up"
    try:
        with start_case(server, case) as run:
            for number, (step, wanted) in enumerate(zip(case.steps, expected, strict=False), start=1):
                place = f"step {number}, {title_of(step)}"
                if problems := step_problems(wanted, run.run(step)):
                    return [place, *problems, *([f"it said: {show(run.complaint)}"] if run.complaint else [])]
    except (CaseError, NoAnswer) as error:
        return [place, str(error)]
    return []


def print_failure(case: Case, problems: list[str], verbose: bool) -> None:
    place, *details = problems
    if not verbose and len(details) > MAX_DIFFERENCES:
        details[MAX_DIFFERENCES:] = [f"... and {len(details) - MAX_DIFFERENCES} more (-v shows all)"]
    print(f"FAIL {case.id}: {place}", *(f"    {line}" for line in details), sep="\n", flush=True)


def passing_cases(server: Server, cases: list[Case], folder: Path, verbose: bool) -> Iterator[Case]:
    expected = {family: load_expected(folder, family) for family in {case.family for case in cases}}
    silent = 0
    for case in cases:
        problems = case_problems(server, case, expected[case.family].get(case.name, []))
        if problems:
            print_failure(case, problems, verbose)
        else:
            if verbose:
                print(f"ok   {case.id}", flush=True)
            yield case
        silent = silent + 1 if problems and not responds(server) else 0
        if silent == MAX_SILENT_CASES:
            print("the server does not answer: the remaining cases count as failed")
            return


def print_summary(cases: list[Case], passed: list[Case]) -> None:
    passes = Counter(case.family for case in passed)
    print(f"\n{'family':<14}{'passed':>7}{'failed':>7}")
    for family, total in Counter(case.family for case in cases).items():
        print(f"{family:<14}{passes[family]:>7}{total - passes[family]:>7}")
    print(f"{len(passed)} passed, {len(cases) - len(passed)} failed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--server", metavar="URL", help="the server to check, such as http://127.0.0.1:8080")
    target.add_argument("--reference", action="store_true", help="check a fresh real control plane instead")
    add_selection_arguments(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="list passing cases and every difference")
    args = parser.parse_args()
    if args.server is not None and not args.server.startswith(("http://", "https://")):
        parser.error("--server needs a URL that starts with http:// or https://")
    cases = load_cases(args.cases, args.family, args.case)
    with reference_server() if args.reference else emptied_server(args.server) as server:
        passed = list(passing_cases(server, cases, args.cases, args.verbose))
    print_summary(cases, passed)
    return 0 if passed and len(passed) == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
