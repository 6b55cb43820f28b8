"""The `kubesim` command. Exit status: 0 done, 1 the answer is no, 2 bad input or failure."""

import importlib
import pkgutil
import sys

import click

from kubesim.cli import commands
from kubesim.kube.errors import UserError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:  # `import` is a keyword, so its file is import_.py
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                return command
        return None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="kubesim")
def kubesim() -> None:
    """A Kubernetes 1.34 control plane for learning where pods would land, and why."""


def main() -> None:
    try:
        kubesim(prog_name="kubesim")
    except UserError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(2)
