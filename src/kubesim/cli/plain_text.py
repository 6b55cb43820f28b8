"""Tables and users' text for a terminal."""

from collections.abc import Sequence


def printable(text: object) -> str:
    """Control characters are spelt out, so that an object's text cannot drive the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def table_text(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
