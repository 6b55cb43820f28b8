"""The code under the SDK also serves the commands, and its messages name their flags. Here they get the SDK's words."""

from collections.abc import Iterator
from contextlib import contextmanager

from kubesim.kube.errors import ApiError, UserError

_ARGUMENTS = {
    "--controllers: ": "controllers: ",
    "with --plugin FILE": "with plugins= or register_plugin",
    "(`kubesim down`?) or pass --port": "or pass port=0",
    "--scheduler-config replaces it": "the configuration that you set replaces it",
    "without --allow-extenders": "without allow_extenders=True",
}


def reworded(message: str) -> str:
    for flag, argument in _ARGUMENTS.items():
        message = message.replace(flag, argument)
    return message


@contextmanager
def rewording() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.args = (reworded(str(error)),)
        if isinstance(error, ApiError):
            error.message = str(error)
        raise
