"""The columns that `kubectl get` prints for each kind."""

from kubesim.apiserver.strategy import Strategy
from kubesim.apiserver.tables.columns import NAME, Column, Columns

PLAIN = Columns([NAME, Column("Created At", lambda obj, _: obj["metadata"]["creationTimestamp"], "date")])


def columns_of(strategy: Strategy) -> Columns:
    return strategy.columns or PLAIN
