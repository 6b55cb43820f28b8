"""The simulator's own routes. Each module here has a `routes` table, and is mounted beside the Kubernetes API."""

import importlib
import pkgutil
from collections.abc import Iterator

from aiohttp import web


def simulator_routes() -> Iterator[web.AbstractRouteDef]:
    for module in pkgutil.iter_modules(__path__):
        yield from importlib.import_module(f"{__name__}.{module.name}").routes
