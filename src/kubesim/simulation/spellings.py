"""How the SDK and scenarios both spell kinds and durations."""

import re
from difflib import get_close_matches

from kubesim.apiserver.catalog import Catalog
from kubesim.apiserver.strategy import Strategy
from kubesim.kube.durations import parse_duration
from kubesim.kube.errors import UserError

DAY = 86400
_DAYS = re.compile(r"([0-9]{1,20}(?:\.[0-9]+)?)d(?=[0-9]|$)")


def parse_days(text: str) -> float:
    """Seconds, from a duration as Go spells it, with `d` for days. Raises ValueError."""
    days = _DAYS.match(text)
    return float(days[1]) * DAY + parse_duration(text[days.end() :] or "0") if days else parse_duration(text)


def strategy_named(catalog: Catalog, kind: str) -> Strategy:
    """By any name that kubectl takes: Pod, pods, po, deployments.apps."""
    known: dict[str, Strategy] = {}
    for strategy in catalog:
        resource, entry = strategy.resource, strategy.discovery[""]
        for name in (
            resource.kind,
            resource.plural,
            entry.get("singularName") or resource.kind,
            *entry.get("shortNames", ()),
        ):
            for suffix in ("", f".{resource.group}", f".{resource.version}.{resource.group}"):
                known.setdefault(f"{name}{suffix}".lower(), strategy)
    if found := known.get(kind.lower()):
        return found
    nearest = get_close_matches(kind.lower(), known, 1)
    raise UserError(f"no kind {kind!r} is served" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
