"""Counts and lists in sentences."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3, total: int | None = None) -> str:
    """`a`, `a and b`, or `a, b, c and 7 more`. `total` is the whole count, when `names` are only the first."""
    shown = list(names[:most])
    if more := (len(names) if total is None else total) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
