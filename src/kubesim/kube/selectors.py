"""Label selectors: from their text, from a `LabelSelector` object, and matched against labels."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kubesim.kube import syntax
from kubesim.kube.errors import quoted
from kubesim.kube.objects import Object

_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_TOKEN = re.compile(r"!=|==|[=!(),<>]|[^=!(),<> \t\r\n]+")
_SYMBOLS = frozenset(("!=", "==", "=", "!", "(", ")", ",", "<", ">", ""))
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def as_int64(text: str) -> int | None:
    return int(text) if _INTEGER.fullmatch(text) and -(2**63) <= int(text) < 2**63 else None


class Requirement(NamedTuple):
    key: str
    operator: str  # In, NotIn, Exists, DoesNotExist, Gt or Lt
    values: tuple[str, ...] = ()

    def accepts(self, value: str | None) -> bool:
        """Whether a label with this value passes; None is an absent label."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if value is not None and len(self.values) == 1:
                number, bound = as_int64(value), as_int64(self.values[0])
                if number is not None and bound is not None:
                    return number > bound if self.operator == "Gt" else number < bound
        return False

    def __str__(self) -> str:
        listed = ",".join(self.values)
        match self.operator:
            case "In" | "NotIn" if len(self.values) == 1:
                return f"{self.key}{'=' if self.operator == 'In' else '!='}{listed}"
            case "In" | "NotIn":
                return f"{self.key} {self.operator.lower()} ({listed})"
            case "Gt" | "Lt":
                return f"{self.key}{'>' if self.operator == 'Gt' else '<'}{listed}"
        return self.key if self.operator == "Exists" else f"!{self.key}"


class Selector(NamedTuple):
    """Requirements that must all hold. Hashable, and equal for equal selectors."""

    requirements: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        for requirement in self.requirements:  # noqa: SIM110 (a hot path, where a generator doubles the cost)
            if not requirement.accepts(labels.get(requirement.key)):
                return False
        return True

    def required_label(self) -> tuple[str, str] | None:
        """A label that every match carries, for looking matches up in an index."""
        exact = (each for each in self.requirements if each.operator == "In" and len(each.values) == 1)
        return next(((each.key, each.values[0]) for each in exact), None)

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


EVERYTHING = Selector()
NOTHING = Selector((Requirement("", "In"),))


def requirements_from(expressions: Iterable[Object] | None) -> list[Requirement]:
    return [
        Requirement(each["key"], each["operator"], tuple(sorted(each.get("values") or ())))
        for each in expressions or ()
    ]


def selector_from_labels(labels: Mapping[str, str] | None) -> Selector:
    return Selector(tuple(Requirement(key, "In", (value,)) for key, value in sorted((labels or {}).items())))


def selector_from(label_selector: Object | None) -> Selector:
    """An absent LabelSelector matches nothing; an empty one matches everything."""
    if label_selector is None:
        return NOTHING
    exact = selector_from_labels(label_selector.get("matchLabels")).requirements
    return Selector(tuple(sorted((*exact, *requirements_from(label_selector.get("matchExpressions"))))))


def parse_selector(text: str) -> Selector:
    """Reads `app=web,tier in (a,b),!old`. Raises ValueError."""
    tokens = ["", *reversed(_TOKEN.findall(text))]  # a stack, with "" for the end
    requirements: list[Requirement] = []
    while tokens[-1]:
        if requirements and (found := tokens.pop()) != ",":
            raise ValueError(f"found '{found}', expected: ',' or 'end of string'")
        if tokens[-1] in _SYMBOLS - {"!"}:
            expected = "identifier after ','" if requirements else "!, identifier, or 'end of string'"
            raise ValueError(f"found '{tokens[-1]}', expected: {expected}")
        try:
            requirements.append(_take_requirement(tokens))
        except ValueError as error:
            raise ValueError(f"unable to parse requirement: {error}") from None
    return Selector(tuple(sorted(requirements)))


def _take_requirement(tokens: list[str]) -> Requirement:
    negated = tokens[-1] == "!" and bool(tokens.pop())
    if tokens[-1] in _SYMBOLS:
        raise ValueError(f"found '{tokens[-1]}', expected: identifier")
    key = tokens.pop()
    if problems := syntax.qualified_name(key):
        raise ValueError(f"<nil>: Invalid value: {quoted(key)}: {'; '.join(problems)}")
    if negated or tokens[-1] in ("", ","):
        return Requirement(key, "DoesNotExist" if negated else "Exists")
    symbol = tokens.pop()
    if symbol not in _OPERATORS:
        raise ValueError(f"found '{symbol}', expected: in, notin, =, ==, !=, gt, lt")
    values = _take_set(tokens) if symbol.isalpha() else (_take_value(tokens, ("", ",")),)
    for index, value in enumerate(values):
        if symbol in "<>" and as_int64(value) is None:
            why = "for 'Gt', 'Lt' operators, the value must be an integer"
            raise ValueError(f"values[{index}]: Invalid value: {quoted(value)}: {why}")
        if problems := syntax.label_value(value):
            raise ValueError(f"values[{index}][{key}]: Invalid value: {quoted(value)}: {'; '.join(problems)}")
    return Requirement(key, _OPERATORS[symbol], values)


def _take_value(tokens: list[str], followers: tuple[str, ...]) -> str:
    if tokens[-1] in followers:
        return ""
    if tokens[-1] in _SYMBOLS:
        raise ValueError(f"found '{tokens[-1]}', expected: identifier")
    return tokens.pop()


def _take_set(tokens: list[str]) -> tuple[str, ...]:
    if tokens[-1] != "(":
        raise ValueError(f"found '{tokens[-1]}' expected: '('")
    values = set()
    while tokens.pop() != ")":
        values.add(_take_value(tokens, (",", ")")))
        if tokens[-1] not in (",", ")"):
            raise ValueError(f"found '{tokens[-1]}', expected: ',' or ')'")
    return tuple(sorted(values))
