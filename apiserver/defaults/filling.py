from collections.abc import Callable

from kubesim.kube.objects import Object

Defaulter = Callable[[Object], None]


def fill(value: Object, **defaults: str | int | bool) -> None:
    for name, default in defaults.items():
        if value.get(name) in (None, ""):
            value[name] = default


def filling(**defaults: str | int | bool) -> Defaulter:
    return lambda value: fill(value, **defaults)
