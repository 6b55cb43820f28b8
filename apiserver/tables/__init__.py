"""The columns that `kubectl get` prints for each kind."""

from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.tables import access, core, networking, pods, storage, workloads
from kubesim.apiserver.tables.columns import NAME, Column, Columns
from kubesim.kube.objects import Object

PLAIN = Columns([NAME, Column("Created At", lambda obj, _: obj["metadata"]["creationTimestamp"], "date")])

_BY_KIND: dict[str, Columns] = {
    "Pod": pods.PodColumns(pods.COLUMNS),
    **{
        kind: Columns(columns)
        for group in (access, core, networking, storage, workloads)
        for kind, columns in group.TABLES.items()
    },
}


class _OfStoredForm(Columns):
    """A kind that is served in two versions has one set of columns, which read the stored one."""

    def __init__(self, columns: Columns, strategy: Strategy) -> None:
        self.definitions, self._columns, self._strategy = columns.definitions, columns, strategy

    def row(self, obj: Object, now: float) -> Object:
        served = obj["apiVersion"] == self._strategy.resource.api_version
        return self._columns.row(self._strategy.to_storage(obj) if served else obj, now)


def columns_of(strategy: Strategy) -> Columns:
    if not strategy.is_builtin:
        return strategy.columns or PLAIN
    return _OfStoredForm(_BY_KIND.get(strategy.resource.kind, PLAIN), strategy)
