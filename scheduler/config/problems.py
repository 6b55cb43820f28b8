"""What is wrong with a configuration."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from kubesim.kube.errors import ApiError, FieldError, joined, quoted

MAX_PROBLEMS_SHOWN = 20
MAX_NAME_LENGTH = 100


class ConfigurationError(ApiError):
    def __init__(self, problems: Sequence[FieldError]) -> None:
        self.problems = list(problems[:MAX_PROBLEMS_SHOWN])
        causes = [{"reason": each.reason, "message": each.message, "field": each.field} for each in self.problems]
        message = f"the scheduler configuration is invalid: {joined(self.problems)}"
        super().__init__(422, "Invalid", message, {"kind": "KubeSchedulerConfiguration", "causes": causes})


def refuse(problems: Iterable[FieldError]) -> None:
    """Raises if there are any, without looking for more than would be shown."""
    if found := [problem for _, problem in zip(range(MAX_PROBLEMS_SHOWN), problems, strict=False)]:
        raise ConfigurationError(found)


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A clause naming the nearest valid name, or "" if none is near."""
    by_lower_case = {each.lower(): each for each in valid}
    nearest = get_close_matches(name[:MAX_NAME_LENGTH].lower(), by_lower_case, 1, cutoff=0.8)
    return f"; did you mean {quoted(by_lower_case[nearest[0]])}?" if nearest else ""


def unsupported(field: str, value: Any, valid: Sequence[str]) -> FieldError:
    problem = FieldError.unsupported(field, value, valid)
    return problem._replace(message=problem.message + suggestion(str(value), valid))
