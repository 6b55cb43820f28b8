"""An attempt's node-by-plugin tables as the result annotations hold them, by node name."""

import numpy as np

from kubesim.scheduler.arrays import Ints, zeros
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.cycle import PRE_FILTER

PASSED = "passed"


def best_rows(attempt: Attempt, limit: int) -> Ints:
    """The chosen or nominated node, the other feasible ones by score, then those that fail the fewest filters."""
    if len(attempt.examined) <= limit:
        return attempt.examined
    faults, totals = zeros(len(attempt.node_names)), zeros(len(attempt.node_names))
    for _, rejection in attempt.verdicts.objections if attempt.verdicts else ():
        faults += rejection.nodes
    if len(attempt.totals):
        totals[attempt.feasible] = attempt.totals
    if (chosen := attempt.node or (attempt.remedy and attempt.remedy.nominated)) in attempt.node_names:
        faults[attempt.node_names.index(chosen)] = -1
    rows = attempt.examined
    return rows[np.lexsort((-totals[rows], faults[rows]))[:limit]]


def filter_table(attempt: Attempt, rows: Ints) -> dict[str, dict[str, str]]:
    """Each filter's verdict, up to the first that rejects the node."""
    all_passed = dict.fromkeys(attempt.filters, PASSED)
    names = attempt.node_names
    table = {names[row]: all_passed for row in rows.tolist()}
    for plugin, rejection in attempt.verdicts.decisive() if attempt.verdicts else ():
        if plugin not in all_passed and plugin != PRE_FILTER:
            continue  # An extender's verdicts have an annotation of their own.
        earlier = attempt.filters[: attempt.filters.index(plugin)] if plugin in all_passed else []
        first = {**dict.fromkeys(earlier, PASSED), plugin: rejection.reason}
        for row in rows[rejection.nodes[rows]].tolist():
            known = table[names[row]]
            table[names[row]] = (
                first if known is all_passed else {**known, plugin: f"{known[plugin]}, {rejection.reason}"}
            )
    return table


def score_table(attempt: Attempt, rows: Ints, *, final: bool) -> dict[str, dict[str, str]]:
    """Raw scores, or final ones: normalised and weighted."""
    if not attempt.scores:
        return {}
    kept = slice(None) if rows is attempt.examined else np.isin(attempt.feasible, rows)
    plugins = [each.plugin for each in attempt.scores]
    columns = [(each.normalized * each.weight if final else each.raw)[kept].tolist() for each in attempt.scores]
    table: dict[str, dict[str, str]] = {}
    alike: dict[tuple[int, ...], dict[str, str]] = {}
    for row, scores in zip(attempt.feasible[kept].tolist(), zip(*columns, strict=True), strict=True):
        if scores not in alike:
            alike[scores] = dict(zip(plugins, map(str, scores), strict=True))
        table[attempt.node_names[row]] = alike[scores]
    return table
