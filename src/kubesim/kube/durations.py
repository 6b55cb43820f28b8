"""Durations as Go spells them: 90s, 1h30m, 250ms."""

import re

_SECONDS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})")
_LONGEST = 2**63 / 1e9


def parse_duration(text: str) -> float:
    """In seconds. Raises ValueError."""
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    seconds, position = 0.0, 0
    while part := _PART.match(unsigned, position):
        seconds, position = seconds + float(part[1]) * _SECONDS[part[2]], part.end()
    if unsigned != "0" and (not unsigned or position < len(unsigned) or seconds >= _LONGEST):
        raise ValueError(f'time: invalid duration "{text}"')
    return -seconds if text.startswith("-") else seconds
