"""The spelling rules for names and labels. Each check returns what is wrong, in Kubernetes' words."""

import re
from collections.abc import Callable
from functools import lru_cache

Rule = Callable[[str], tuple[str, ...]]

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_QUALIFIED = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "and must start and end with an alphanumeric character"


def pattern_rule(pattern: str, limit: int, description: str, *examples: str) -> Rule:
    matches = re.compile(pattern).fullmatch
    shown = " or ".join(f"'{example}', " for example in examples)
    mismatch = f"{description} (e.g. {shown}regex used for validation is '{pattern}')"
    too_long = f"must be no more than {limit} characters"

    def check(text: str) -> tuple[str, ...]:
        # Matching only the start of an overlong text bounds the time that backtracking can take.
        problems = () if matches(text[: 4 * limit]) else (mismatch,)
        return (too_long, *problems) if len(text) > limit else problems

    return check


dns_subdomain = pattern_rule(
    rf"{_LABEL}(\.{_LABEL})*",
    253,
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', {_ENDS}",
    "example.com",
)
_dns_label = pattern_rule(
    _LABEL,
    63,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {_ENDS}",
    "my-name",
    "123-abc",
)
dns_1035_label = pattern_rule(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    63,
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', "
    "start with an alphabetic character, and end with an alphanumeric character",
    "my-name",
    "abc-123",
)
_NAME_PART = f"must consist of alphanumeric characters, '-', '_' or '.', {_ENDS}"
_name_part = pattern_rule(_QUALIFIED, 63, _NAME_PART, "MyName", "my.name", "123-abc")
_label_value = pattern_rule(
    f"({_QUALIFIED})?",
    63,
    f"a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', {_ENDS}",
    "MyValue",
    "my_value",
    "12345",
)
label_value: Rule = lru_cache(maxsize=4096)(_label_value)


_matches_label = re.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?").fullmatch


def is_dns_label(value: object) -> bool:
    return type(value) is str and _matches_label(value) is not None


@lru_cache(maxsize=4096)
def dns_label(text: str, /) -> tuple[str, ...]:
    if "." in text and not dns_subdomain(text):
        return (*(("must be no more than 63 characters",) if len(text) > 63 else ()), "must not contain dots")
    return _dns_label(text)


@lru_cache(maxsize=4096)
def qualified_name(text: str) -> tuple[str, ...]:
    """A label key, an annotation key, a finalizer: `name` or `example.com/name`."""
    prefix, slash, name = text.rpartition("/")
    if "/" in prefix:
        form = _name_part("")[0]
        return (f"a qualified name {form} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",)
    of_prefix = () if not slash else dns_subdomain(prefix) if prefix else ("must be non-empty",)
    of_name = (*(() if name else ("must be non-empty",)), *_name_part(name))
    return (*(f"prefix part {each}" for each in of_prefix), *(f"name part {each}" for each in of_name))


def path_segment(text: str, /) -> tuple[str, ...]:
    if text in (".", ".."):
        return (f"may not be '{text}'",)
    if "/" not in text and "%" not in text:
        return ()
    return tuple(f"may not contain '{character}'" for character in "/%" if character in text)


def as_prefix(rule: Rule) -> Rule:
    """The rule for the start of a name, which may end with a dash."""
    return lambda text: rule(text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text)
