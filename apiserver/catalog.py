"""The resources that the server serves."""

from collections.abc import Callable, Iterable, Iterator

from kubesim.apiserver.strategy import Strategy
from kubesim.kube.errors import ApiError
from kubesim.kube.resources import Resource


class Catalog:
    def __init__(self) -> None:
        self._builtin: dict[tuple[str, str], Strategy] = {}
        self._builtin_by_kind: dict[tuple[str, str], Strategy] = {}
        self._custom: dict[tuple[str, str], Strategy] = {}
        self._version = 0
        self.refresh: Callable[[], None] = lambda: None  # brings the custom resources up to date

    def __iter__(self) -> Iterator[Strategy]:
        """Within a group, the preferred version comes first."""
        self.refresh()
        yield from self._builtin.values()
        yield from self._custom.values()

    @property
    def version(self) -> int:
        """Rises with each change, for what is derived from the catalog."""
        self.refresh()
        return self._version

    def add(self, strategy: Strategy) -> None:
        self._builtin[strategy.resource[:2]] = strategy
        self._builtin_by_kind.setdefault((strategy.resource.api_version, strategy.resource.kind), strategy)
        self._version += 1

    def replace_custom(self, strategies: Iterable[Strategy]) -> None:
        self._custom = {strategy.resource[:2]: strategy for strategy in strategies}
        self._version += 1

    def serving(self, api_version: str, plural: str) -> Strategy:
        if strategy := self._builtin.get((api_version, plural)):
            return strategy
        self.refresh()
        if strategy := self._custom.get((api_version, plural)):
            return strategy
        raise ApiError.no_such_path()

    def __getitem__(self, resource: Resource) -> Strategy:
        return self.serving(resource.api_version, resource.plural)

    def for_kind(self, api_version: str, kind: str) -> Strategy | None:
        if strategy := self._builtin_by_kind.get((api_version, kind)):
            return strategy
        return next(
            (each for each in self if (each.resource.api_version, each.resource.kind) == (api_version, kind)), None
        )
