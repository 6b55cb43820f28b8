"""An answer, apart from how it is shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kubesim.kube.objects import Object

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    whole: bool = False  # shown in full, however long

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds no text."""
        return [not any(isinstance(row[index], str) for row in self.rows) for index in range(len(self.headings))]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]  # seconds since the start, and the value from then on


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    unit: str = ""


@dataclass(frozen=True)
class Report:
    title: str
    headlines: Sequence[str]
    json: Object
    tables: Sequence[Table] = ()  # those without rows are not shown
    charts: Sequence[Chart] = ()
    caveats: Sequence[str] = ()
    csv: Table | None = None  # if it is not the first table
    is_no: bool = False  # the exit status is then 1


def listing(entries: Iterable[Object], *keys: str) -> Table:
    """For CSV, whose columns are named as the JSON's keys are."""
    return Table("", keys, [[entry.get(key) for key in keys] for entry in entries])


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "-"
    return cell if isinstance(cell, str) else f"{cell:,.3f}".rstrip("0").rstrip(".")


def duration_text(seconds: float) -> str:
    """As a Scenario spells it: 1h30m, 45s."""
    minutes, rest = divmod(round(seconds, 3), 60)
    parts = ((minutes // 60, "h"), (minutes % 60, "m"), (rest, "s"))
    return "".join(f"{amount:g}{unit}" for amount, unit in parts if amount) or "0s"
