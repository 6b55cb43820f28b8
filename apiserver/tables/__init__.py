"""The columns that `kubectl get` prints for each kind."""

from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.tables import access, core, networking, pods, storage, workloads
from kubesim.apiserver.tables.columns import AGE, NAME, Column, Columns, field

PLAIN = Columns([NAME, Column("Created At", lambda obj, _: obj["metadata"]["creationTimestamp"], "date")])
SCALE = Columns(
    [NAME, field("Desired", "spec.replicas", 0, "integer"), field("Available", "status.replicas", 0, "integer"), AGE]
)

_BY_KIND: dict[str, Columns] = {
    "Pod": pods.PodColumns(pods.COLUMNS),
    **{
        kind: Columns(columns)
        for group in (access, core, networking, storage, workloads)
        for kind, columns in group.TABLES.items()
    },
}


def columns_of(strategy: Strategy) -> Columns:
    """Those of a built-in kind read its stored form, whichever version was asked for."""
    return (_BY_KIND.get(strategy.resource.kind) if strategy.is_builtin else strategy.columns) or PLAIN
