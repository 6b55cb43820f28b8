"""How long a pod's containers take to become ready and to end, as its annotations ask."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import quoted
from kubesim.kube.marks import is_restored
from kubesim.kube.objects import Object, annotations_of, controller_of

RUN_FOR = "kubesim.io/run-for"
EXIT_CODE = "kubesim.io/exit-code"
START_DELAY = "kubesim.io/start-delay"
BRIEF_RUN_SECONDS = 1.0
# A CronJob whose runs overlap would never settle if their start delays were waited for.
LONGEST_AWAITED_TASK_DELAY = 30
_HELM_HOOK = "helm.sh/hook"
_QUOTED_CHARACTERS = 60

T = TypeVar("T")


class Lifetime(NamedTuple):
    run_for: float | None = None  # None runs for ever
    end_is_awaited: bool = False  # by settling
    exit_code: int = 0
    start_delay: float = 0
    start_is_awaited: bool = True
    problems: tuple[str, ...] = ()


ENDLESS = Lifetime()


def lifetime_of(pod: Object) -> Lifetime:
    """A value that cannot be read counts as absent."""
    annotations, may_end = annotations_of(pod), pod["spec"].get("restartPolicy", "Always") != "Always"
    if not may_end and RUN_FOR not in annotations and EXIT_CODE not in annotations and START_DELAY not in annotations:
        return ENDLESS
    problems: list[str] = []

    def read(key: str, parse: Callable[[str], T], expected: str) -> T | None:
        try:
            return parse(annotations[key].strip()) if key in annotations else None
        except ValueError:
            problems.append(f"Ignoring {key}: {quoted(annotations[key][:_QUOTED_CHARACTERS])} is not {expected}")
            return None

    run_for, delay = (read(key, _seconds, "a duration such as 90s or 1h30m") for key in (RUN_FOR, START_DELAY))
    exit_code = read(EXIT_CODE, _exit_code, "a whole number from 0 to 255")
    is_task = may_end and _is_task(pod)
    is_brief = run_for is None and (exit_code is not None or is_task)
    awaited = not is_task or (delay or 0) <= LONGEST_AWAITED_TASK_DELAY
    if is_brief:
        run_for = (delay or 0) + BRIEF_RUN_SECONDS
    return Lifetime(run_for, is_brief and awaited, exit_code or 0, delay or 0, awaited, tuple(problems))


def _is_task(pod: Object) -> bool:
    owner = controller_of(pod)
    return not is_restored(pod) and (_HELM_HOOK in annotations_of(pod) or bool(owner and owner["kind"] == "Job"))


def _seconds(text: str) -> float:
    if (seconds := parse_duration(text)) < 0:
        raise ValueError(text)
    return seconds


def _exit_code(text: str) -> int:
    if not re.fullmatch("[0-9]{1,3}", text) or int(text) > 255:
        raise ValueError(text)
    return int(text)
