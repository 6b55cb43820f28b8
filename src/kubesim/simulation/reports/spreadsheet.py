"""A table as CSV."""

import csv
import io

from kubesim.simulation.reports import Cell, Table

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (table.headings, *table.rows))
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    """Text that a spreadsheet would run gets a leading apostrophe, and control characters become spaces."""
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else "".join(each if each.isprintable() else " " for each in cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
