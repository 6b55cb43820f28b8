"""Lays out headings, paragraphs and tables for a terminal. Whatever text it is given is shown, never obeyed."""

import shutil
import textwrap
from collections.abc import Sequence

import click

from kubesim.cli.plain_text import printable

NARROWEST, WIDEST = 60, 120
GAP = "  "


def terminal_width() -> int:
    return max(NARROWEST, min(shutil.get_terminal_size((100, 24)).columns, WIDEST))


class Page:
    def __init__(self, width: int) -> None:
        self.width = width
        self.lines: list[str] = []

    def heading(self, text: str) -> None:
        if self.lines:
            self.lines.append("")
        self.lines += (click.style(line, bold=True) for line in self._wrapped(text, "", ""))

    def paragraph(self, text: str, lead: str = GAP, hang: int = 0) -> None:
        """`lead` starts the first line, and the others are indented as far, or by `hang`."""
        self.lines += self._wrapped(text, printable(lead), " " * (hang or len(lead)))

    def verbatim(self, text: str, lead: str) -> None:
        """On one line however long, for pasting."""
        self.lines.append(lead + printable(text))

    def table(self, headings: Sequence[Sequence[str]], rows: Sequence[Sequence[str]], *, labels: int = 1) -> None:
        """Each heading is a stack of lines. The first `labels` columns name the row, and the others align right.

        Columns that do not fit go on in a further table, which repeats the labels.
        """
        depth = max(map(len, headings))
        columns = [
            [printable(cell) for cell in (*[""] * (depth - len(heading)), *heading, *(row[index] for row in rows))]
            for index, heading in enumerate(headings)
        ]
        padded = []
        for index, cells in enumerate(columns):
            cells = [_shortened(cell, self.width // 2) for cell in cells]
            width = max(map(len, cells))
            padded.append([cell.ljust(width) if index < labels else cell.rjust(width) for cell in cells])
        parts = [padded[:labels]]
        for column in padded[labels:]:
            if len(parts[-1]) > labels and sum(len(GAP + each[0]) for each in (*parts[-1], column)) > self.width:
                parts.append(padded[:labels])
            parts[-1].append(column)
        for number, part in enumerate(parts):
            lines = [(GAP + GAP.join(cells)).rstrip() for cells in zip(*part, strict=True)]
            self.lines += [""] * bool(number)
            self.lines += (click.style(line, dim=True) for line in lines[:depth] if line)
            self.lines += lines[depth:]

    def _wrapped(self, text: str, first: str, later: str) -> list[str]:
        return textwrap.wrap(
            printable(text), self.width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
        )


def _shortened(text: str, width: int) -> str:
    """In the middle, since names tend to differ at their ends."""
    kept = (width - 3) // 2
    return text if len(text) <= width else f"{text[:kept]}...{text[-kept:]}"
