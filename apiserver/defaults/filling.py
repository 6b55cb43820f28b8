from collections.abc import Callable

from kubesim.kube.objects import Object

Defaulter = Callable[[Object], None]


def fill(value: Object, **defaults: str | int | bool) -> None:
    for name, default in defaults.items():
        value.setdefault(name, default)


def filling(**defaults: str | int | bool) -> Defaulter:
    """For fields that are absent. An empty text that was kept is a pointer's, and stays."""
    return lambda value: fill(value, **defaults)


def nulling(*names: str) -> Defaulter:
    """For lists that are always written: Kubernetes' storage turns an empty one into null."""
    return lambda value: value.update({name: value[name] or None for name in names})
