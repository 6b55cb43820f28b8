"""An attempt's node-by-plugin tables, by node name."""

import numpy as np

from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.cycle import PRE_FILTER

PASSED = "passed"


def filter_table(attempt: Attempt) -> dict[str, dict[str, str]]:
    """For each examined node, each filter's verdict up to the first that rejects it."""
    reasons: dict[int, tuple[str, list[str]]] = {}
    for plugin, rejection in attempt.verdicts.decisive() if attempt.verdicts else ():
        for row in np.flatnonzero(rejection.nodes).tolist() if plugin != PRE_FILTER else ():
            reasons.setdefault(row, (plugin, []))[1].append(rejection.reason)
    table = {}
    for row in attempt.examined.tolist():
        plugin, why = reasons.get(row, ("", []))
        passed = attempt.filters[: attempt.filters.index(plugin)] if plugin in attempt.filters else attempt.filters
        table[attempt.node_names[row]] = {**dict.fromkeys(passed, PASSED), **({plugin: ", ".join(why)} if why else {})}
    return table


def score_table(attempt: Attempt, *, final: bool) -> dict[str, dict[str, int]]:
    """Raw scores, or final ones: normalised and weighted."""
    columns = {each.plugin: (each.normalized * each.weight if final else each.raw).tolist() for each in attempt.scores}
    rows = attempt.feasible.tolist() if columns else []
    return {
        attempt.node_names[row]: {name: column[i] for name, column in columns.items()} for i, row in enumerate(rows)
    }
