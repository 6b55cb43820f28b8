"""What `fit` and `capacity` share."""

from kubesim.cli.offline import Offline
from kubesim.kube.errors import UserError


def refuse_stdin_twice(offline: Offline, *paths: str | None) -> None:
    if (*offline.paths, *paths).count("-") > 1:
        raise UserError("standard input can be read only once, and - is given more than once")
