"""The resources that the server serves."""

from collections.abc import Iterator

from kubesim.apiserver.strategy import Strategy
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import Resource


class Catalog:
    def __init__(self) -> None:
        self._strategies: dict[tuple[str, str], Strategy] = {}
        self.version = 0  # rises with each change, for what is derived from the catalog

    def __iter__(self) -> Iterator[Strategy]:
        return iter(self._strategies.values())

    def add(self, strategy: Strategy) -> None:
        self._strategies[strategy.resource[:2]] = strategy
        self.version += 1

    def discard(self, resource: Resource) -> None:
        self._strategies.pop(resource[:2], None)
        self.version += 1

    def serving(self, api_version: str, plural: str) -> Strategy:
        if strategy := self._strategies.get((api_version, plural)):
            return strategy
        raise ApiError.no_such_path()

    def __getitem__(self, resource: Resource) -> Strategy:
        return self.serving(resource.api_version, resource.plural)

    def for_kind(self, api_version: str, kind: str) -> Strategy | None:
        return next(
            (each for each in self if (each.resource.api_version, each.resource.kind) == (api_version, kind)), None
        )
