"""Writes docs/cli.md from the commands themselves: python -m tools.cli_reference"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from kubesim.cli import kubesim

PAGE = Path(__file__).parents[1] / "docs/cli.md"
OPENING = """\
# Commands, flags and environment variables

<!-- Written by `python -m tools.cli_reference`. Change the commands' help, not this page. -->

Exit status: 0 done, 1 the answer is no, 2 bad input or failure. A flag overrides its environment variable. A variable
for a repeatable flag separates files with `:` and other values with spaces. No command reads `$KUBECONFIG` or
`~/.kube/config`. Every command takes `-h`, and `kubesim --version` prints the version.
"""


def _prose(text: str) -> str:
    """Escapes what Markdown would read as markup, outside code spans."""
    return re.sub(r"(`[^`]*`)|([*<_\[])", lambda match: match[1] or f"\\{match[2]}", text)


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _flag_row(option: click.Option, context: click.Context) -> str:
    names, extra = option.get_help_record(context)[0], option.get_help_extra(context)
    default = option.to_info_dict()["default"]
    facts = [
        f"Default: `{default}`." if type(default) in (str, int, float) and default != "" else "",
        f"Range: `{extra['range']}`." if "range" in extra else "",
        "Required." if option.required else "",
        "May be repeated." if option.multiple and "repeated" not in (option.help or "") else "",
    ]
    variable = f"`{option.envvar}`" if option.envvar else ""
    return _row(f"`{names}`", " ".join([_prose(option.help or ""), *facts]), variable)


def _paragraphs(help_text: str) -> Iterator[str]:
    for paragraph in inspect.cleandoc(help_text).split("\n\n"):
        verbatim = paragraph.removeprefix("\b\n")  # click's mark for lines that must not be wrapped
        yield _prose(paragraph) if verbatim == paragraph else f"```\n{verbatim}\n```"


def _section(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    yield f"## {name}"
    yield f"```\nkubesim {name} {' '.join(command.collect_usage_pieces(context))}\n```"
    yield from _paragraphs(command.help or "")
    if options := [each for each in command.params if isinstance(each, click.Option) and not each.hidden]:
        rows = (_flag_row(option, context) for option in options)
        yield "\n".join(["| Flag | Meaning | Variable |", "|---|---|---|", *rows])


def reference() -> str:
    context = click.Context(kubesim)
    commands = {name: kubesim.get_command(context, name) for name in kubesim.list_commands(context)}
    rows = (_row(f"[`{name}`](#{name})", _prose(each.get_short_help_str(200))) for name, each in commands.items())
    sections = (block for name, command in commands.items() for block in _section(name, command))
    return "\n\n".join([OPENING.strip(), "\n".join(["| Command | Does |", "|---|---|", *rows]), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference())
