"""What an import did."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kubesim.kube.objects import Object

OUTCOMES = ("restored", "applied", "unchanged", "added", "skipped")


@dataclass
class Summary:
    kinds: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    skipped: list[Object] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    rescheduled: int = 0

    def count(self, kind: str, outcome: str) -> None:
        self.kinds[kind][outcome] += 1

    def skip(
        self, origin: str, why: str, *, kind: str = "", name: str = "", refused: bool = False, unserved: bool = False
    ) -> None:
        """`refused` is for an object that `kubectl apply` would fail on too; `unserved`, for want of its kind."""
        if kind:
            self.count(kind, "skipped")
        self.skipped.append(
            {"kind": kind, "name": name, "origin": origin, "reason": why, "refused": refused, "unserved": unserved}
        )

    def as_json(self) -> Object:
        kinds = {kind: {each: counts[each] for each in OUTCOMES} for kind, counts in sorted(self.kinds.items())}
        return {"kinds": kinds, "skipped": self.skipped, "rescheduled": self.rescheduled, "caveats": self.caveats}
