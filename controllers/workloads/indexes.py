"""Sets of completion indexes, as a Job's status writes them: `1,3-5,7`."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator


class Indexes:
    def __init__(self, text: str | None, limit: int) -> None:
        """Leaves out the indexes from `limit` on, and parts that cannot be read."""
        spans = []
        for part in (text or "").split(","):
            first, _, last = part.partition("-")
            if first.isdecimal() and (last or first).isdecimal():
                spans.append((int(first), min(int(last or first) + 1, limit)))
        self._spans = _merged(spans)

    def __contains__(self, index: int) -> bool:
        position = bisect_right(self._spans, index, key=lambda span: span[0])
        return position > 0 and index < self._spans[position - 1][1]

    def __len__(self) -> int:
        return sum(stop - start for start, stop in self._spans)

    def __str__(self) -> str:
        return ",".join(
            str(start) if stop - start == 1 else f"{start}{',' if stop - start == 2 else '-'}{stop - 1}"
            for start, stop in self._spans
        )

    def add(self, indexes: Iterable[int]) -> None:
        if spans := [(index, index + 1) for index in indexes]:
            self._spans = _merged([*self._spans, *spans])

    def shared_with(self, other: "Indexes") -> int:
        return len(self) + len(other) - sum(stop - start for start, stop in _merged([*self._spans, *other._spans]))

    def absent(self, limit: int) -> Iterator[int]:
        position = 0
        for start, stop in self._spans:
            yield from range(position, start)
            position = stop
        yield from range(position, limit)


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        elif start < stop:
            merged.append((start, stop))
    return merged
