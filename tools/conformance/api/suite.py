"""Case files (FAMILY.yaml) and the results recorded for them (FAMILY.expected.json)."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Step = dict[str, Any]
Result = dict[str, Any]

CASES = Path(__file__).parent / "cases"
VERBS = {
    "given",
    "create",
    "post",
    "get",
    "put",
    "delete",
    "merge",
    "strategic",
    "jsonpatch",
    "apply",
    "watch",
    "read",
    "kubectl",
}
OPTIONS = {
    "ns",
    "query",
    "with",
    "from",
    "body",
    "raw",
    "type",
    "accept",
    "manager",
    "events",
    "stdin",
    "manifests",
    "as",
    "until",
    "quiet",
    "since",
    "message",
    "mentions",
    "lines",
    "only",
}


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    steps: list[Step]

    @property
    def id(self) -> str:
        return f"{self.family}/{self.name}"


def verb_of(step: Step) -> str:
    verbs = step.keys() - OPTIONS
    if len(verbs) != 1 or not verbs <= VERBS:
        raise ValueError(f"a step needs one verb and known options: {step}")
    return verbs.pop()


def title_of(step: Step) -> str:
    verb = verb_of(step)
    return f"{verb} {step[verb]}"


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cases",
        type=Path,
        default=CASES,
        metavar="DIR",
        help="folder of case files (default: cases/)",
    )
    parser.add_argument("--family", nargs="+", action="extend", default=[], metavar="NAME", help="only these families")
    parser.add_argument(
        "--case", action="append", default=[], metavar="ID", help="only this case (FAMILY/NAME or NAME)"
    )


def load_cases(folder: Path, families: Sequence[str] = (), ids: Sequence[str] = ()) -> list[Case]:
    cases = [
        Case(path.stem, name, steps)
        for path in sorted(folder.glob("*.yaml"))
        for name, steps in yaml.load(path.read_text(), yaml.CSafeLoader).items()
    ]
    known_ids = {label for case in cases for label in (case.id, case.name)}
    if unknown := (set(families) - {case.family for case in cases}) | (set(ids) - known_ids):
        raise SystemExit(f"not in {folder}: {', '.join(sorted(unknown))}")
    return [
        case
        for case in cases
        if (not families or case.family in families) and (not ids or case.id in ids or case.name in ids)
    ]


def load_expected(folder: Path, family: str) -> dict[str, list[Result]]:
    path = folder / f"{family}.expected.json"
    return json.loads(path.read_text()) if path.exists() else {}


def save_expected(folder: Path, family: str, expected: dict[str, list[Result]]) -> None:
    """One line per step, so that a new recording reads well as a diff."""
    blocks = [
        f" {json.dumps(name)}: [\n" + ",\n".join(f"  {json.dumps(result)}" for result in results) + "\n ]"
        for name, results in expected.items()
    ]
    (folder / f"{family}.expected.json").write_text("{\n" + ",\n".join(blocks) + "\n}\n")
