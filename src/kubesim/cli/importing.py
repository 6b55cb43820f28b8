"""An import's progress and summary."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from kubesim.cli.plain_text import printable, table_text
from kubesim.kube.objects import Object
from kubesim.simulation.importing.summary import OUTCOMES
from kubesim.simulation.sources.items import NOTE_KIND, Item

SKIPS_SHOWN_PER_REASON = 5


def with_progress(items: Iterable[Item]) -> Iterator[Item]:
    """On standard error: a line that is rewritten on a terminal, and an occasional one elsewhere."""
    on_terminal = sys.stderr.isatty()
    pause, count = 0.2 if on_terminal else 5, 0
    shown_at = began = time.monotonic()

    def show(text: str, last: bool = False) -> None:
        click.echo(f"\r\x1b[K{text}" if on_terminal else text, err=True, nl=last or not on_terminal)

    for item in items:
        count += item.obj["kind"] != NOTE_KIND
        if time.monotonic() - shown_at > pause:
            shown_at = time.monotonic()
            show(f"read {count:,} objects, now at {printable(item.origin)[-50:]}")
        yield item
    if shown_at != began:
        show(f"read {count:,} objects; storing them", last=True)


def summary_text(summary: Object) -> str:
    kinds = summary["kinds"]
    outcomes = [outcome for outcome in OUTCOMES if any(counts[outcome] for counts in kinds.values())]
    rows = [[kind, *(counts[outcome] or "-" for outcome in outcomes)] for kind, counts in kinds.items()]
    lines = [table_text([["KIND", *map(str.upper, outcomes)], *rows]) if rows else "There were no objects to import."]
    if summary["rescheduled"]:
        lines.append(f"\n{summary['rescheduled']} pods were unbound, to be placed afresh.")
    if summary["skipped"]:
        lines += ["\nSkipped:", *skipped_lines(summary["skipped"])]
    if summary["caveats"]:
        lines += ["\nWhat could make answers wrong:", *(f"  {printable(each)}" for each in summary["caveats"])]
    return "\n".join(lines)


def skipped_lines(skipped: list[Object]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for each in skipped:
        seen[each["reason"]] += 1
        if seen[each["reason"]] <= SKIPS_SHOWN_PER_REASON:
            subject = " ".join(filter(None, (each["kind"], each["name"])))
            yield "  " + printable(": ".join(filter(None, (each["origin"], subject, each["reason"]))))
    for reason, count in seen.items():
        if count > SKIPS_SHOWN_PER_REASON:
            yield f"  and {count - SKIPS_SHOWN_PER_REASON} more (`-o json` lists them): {printable(reason)}"
