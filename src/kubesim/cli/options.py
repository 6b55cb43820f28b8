"""The flags that several commands share."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from kubesim.kube.errors import UserError
from kubesim.kube.wiring.endpoint import DEFAULT_SERVER, Endpoint, endpoint_at, endpoint_from_kubeconfig
from kubesim.simulation.process import PARENTS_TOKEN

F = TypeVar("F", bound=Callable[..., Any])

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def setting(*names: str, **attributes: Any) -> Callable[[F], F]:
    """A flag that is also an environment variable: `--kubeconfig-out` is KUBESIM_KUBECONFIG_OUT."""
    flag = next(name for name in names if name.startswith("--"))
    variable = "KUBESIM_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(*names, envvar=variable, show_envvar=True, show_default=True, **attributes)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


connection = together(
    click.option("--server", metavar="URL", help=f"The simulator's address.  [default: {DEFAULT_SERVER}]"),
    click.option("--kubeconfig", type=EXISTING_FILE, help="Take the address from this file instead."),
)
PATHS_HELP = "A file or folder of objects, or - for standard input. May be repeated."
EXTENDERS_HELP = "Call the extenders that an imported scheduler configuration names."
paths = click.option("-f", "--filename", "paths", type=click.Path(), multiple=True, help=PATHS_HELP)
real_cluster = together(
    click.option("--from-kubeconfig", type=EXISTING_FILE, help="Read the live cluster that this file names."),
    click.option("--context", metavar="NAME", help="A context of that file, other than its current one."),
)
filters = together(
    click.option("-n", "--namespace", "namespaces", multiple=True, metavar="NAME", help="Only these namespaces."),
    click.option("-l", "--selector", default="", metavar="LABELS", help="Only the pods and workloads that match."),
    click.option("--node-selector", default="", metavar="LABELS", help="Only the nodes that match."),
)
data_dir = setting("--data-dir", type=click.Path(file_okay=False, path_type=Path), help="Keep the cluster here.")
seed = setting("--seed", type=int, default=0, metavar="N", help="Decides ties between nodes.")
scheduler_config = setting("--scheduler-config", type=EXISTING_FILE, help="A KubeSchedulerConfiguration.")
plugins = setting("--plugin", "plugins", type=EXISTING_FILE, multiple=True, help="A Python file of scheduler plugins.")
annotations = setting(
    "--annotations",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="When to write result annotations on pods; auto does up to 100 nodes.",
)
controllers = setting(
    "--controllers",
    default="*",
    metavar="LIST",
    help="Which controllers run: '*' is all, NAME adds one, -NAME drops one.",
)


def endpoint_of(server: str | None, kubeconfig: Path | None) -> Endpoint:
    if server and kubeconfig:
        raise UserError("give --server or --kubeconfig, not both")
    if kubeconfig:
        return endpoint_from_kubeconfig(kubeconfig)
    endpoint = endpoint_at(server or DEFAULT_SERVER)
    if token := os.environ.pop(PARENTS_TOKEN, None):
        return replace(endpoint, headers=lambda: {"Authorization": f"Bearer {token}"})
    return endpoint
