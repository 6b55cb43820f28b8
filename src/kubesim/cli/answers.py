"""Gives an offline command's answer in the form that `-o` and `--report` ask for."""

import sys
import textwrap
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import wraps
from pathlib import Path
from typing import Any, Protocol

import click
import orjson

from kubesim.cli.page import GAP, Page, terminal_width
from kubesim.cli.plain_text import printable
from kubesim.kube.errors import UserError
from kubesim.simulation.reports import Report, Table, cell_text
from kubesim.simulation.reports.spreadsheet import csv_text

MOST_ROWS = 40
NARROWEST_COLUMN = 40
DOCTYPE = b"<!doctype html>"


class Wishes(Protocol):
    @property
    def output(self) -> str: ...

    @property
    def report(self) -> Path | None: ...


def answering(command: Callable[..., Report]) -> Callable[..., None]:
    """Gives the report that the command returns, and exits with its status."""

    @wraps(command)
    def answer(offline: Wishes, **flags: Any) -> None:
        if offline.report:
            _refuse_to_overwrite_data(offline.report)
        with redirect_stdout(sys.stderr):  # A plugin may print.
            report = command(offline, **flags)
        give_answer(offline, report)
        sys.exit(int(report.is_no))

    return answer


def _refuse_to_overwrite_data(path: Path) -> None:
    """`--report dump.json` is a slip that would cost the dump."""
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            if file.read(len(DOCTYPE)).lower() not in (b"", DOCTYPE):
                raise UserError(f"--report: {path} exists and is no HTML page; name another file")


def give_answer(offline: Wishes, report: Report) -> None:
    """The page is written last, so that a failure to write it does not lose the answer."""
    if offline.output == "json":
        click.echo(orjson.dumps({**report.json, "caveats": list(report.caveats)}, option=orjson.OPT_INDENT_2))
    elif offline.output == "csv":
        click.echo(csv_text(report.csv or report.tables[0]).encode(), nl=False)
        for caveat in report.caveats:
            click.echo(f"warning: {printable(caveat)}", err=True)
    else:
        click.echo(answer_text(report, terminal_width()))
    if offline.report:
        _write_page(report, offline.report)


def answer_text(report: Report, width: int) -> str:
    page = Page(width)
    for headline in report.headlines:
        page.paragraph(headline, lead="")
    for table in report.tables:
        if table.rows:
            page.heading(table.title)
            page.lines += _table_lines(table, width)
    if report.caveats:
        page.heading("What could make this wrong")
        for caveat in report.caveats:
            page.paragraph(caveat, lead=f"{GAP}- ")
    return "\n".join(page.lines)


def _table_lines(table: Table, width: int) -> list[str]:
    """Names are never cut. Text in the last column wraps, under its row if there is no room beside it."""
    shown = table.rows if table.whole else table.rows[:MOST_ROWS]
    rows = [[printable(cell_text(cell)) for cell in row] for row in (table.headings, *shown)]
    widths, numeric = [max(map(len, column)) for column in zip(*rows, strict=True)], table.numeric
    start = sum(len(GAP) + each for each in widths[:-1]) + len(GAP)
    lines = []
    for row in rows:
        cells = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric, strict=True))
        line = (GAP + GAP.join(cells)).rstrip()
        if len(line) <= width or len(row[-1]) <= NARROWEST_COLUMN:
            lines.append(line)
        elif width - start >= NARROWEST_COLUMN:
            lines += _wrapped(row[-1], width, line[:start])
        else:
            lines += [line[:start].rstrip(), *_wrapped(row[-1], width, GAP * 3)]
    if len(table.rows) > len(shown):
        lines.append(f"{GAP}and {len(table.rows) - MOST_ROWS:,} more, which `-o json` lists")
    return [click.style(lines[0], dim=True), *lines[1:]]


def _wrapped(text: str, width: int, lead: str) -> list[str]:
    later = " " * len(lead)
    return textwrap.wrap(
        text, width, initial_indent=lead, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )


def _write_page(report: Report, path: Path) -> None:
    from kubesim.simulation.reports.html import html_text  # Jinja is slow to import.

    try:
        path.write_text(html_text(report), encoding="utf-8", errors="replace")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    click.echo(f"Wrote {path}", err=True)
