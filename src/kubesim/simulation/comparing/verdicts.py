"""Whether one placement saves nodes over another."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from kubesim.kube.objects import Object
from kubesim.simulation.reports import cell_text


class Verdict(NamedTuple):
    nodes_saved: float | None  # None unless every run used fewer, and served its pods no worse
    sentence: str


def judge(name: str, runs: Sequence[Object], other: str, others: Sequence[Object], *, over_time: bool) -> Verdict:
    """Takes the runs' summaries, in pairs of the same seed. Over time, what counts is the most nodes ever in use."""
    key = "peakNodesUsed" if over_time else "nodesUsed"
    pairs = list(zip(runs, others, strict=True))
    savings = [theirs[key] - ours[key] for ours, theirs in pairs]
    mine, its = (cell_text(round(fmean(run[key] for run in side), 2)) for side in (runs, others))
    opening = f"{name} uses {mine} node{'' if mine == '1' else 's'}{' at its peak' if over_time else ''}"
    opening += f", against {its} {other}"
    if harm := next(filter(None, (_harm(*pair, over_time) for pair in pairs)), None):
        return Verdict(None, f"{opening}, {'but' if max(savings) > 0 else 'and'} {harm}: no saving.")
    if min(savings) > 0:
        saved = round(fmean(savings), 2)
        return Verdict(saved, f"{opening}: it saves {cell_text(saved)}.")
    return Verdict(None, f"{opening}: {'a saving with some seeds only' if max(savings) > 0 else 'no saving'}.")


def _harm(ours: Object, theirs: Object, over_time: bool) -> str | None:
    if ours["pending"] > theirs["pending"]:
        return f"it leaves more pods Pending ({ours['pending']:,} against {theirs['pending']:,})"
    if ours["displaced"] > theirs["displaced"]:
        return f"it has no node for {ours['displaced']:,} of the pods that have one today"
    if not over_time:
        lost = theirs["placed"] - ours["placed"]
        return f"it runs {lost:,} fewer of the pods" if lost > 0 else None
    if ours["peakPending"] > theirs["peakPending"]:
        return f"more pods are Pending at once ({ours['peakPending']:,} against {theirs['peakPending']:,})"
    if ours["waitSeconds"]["max"] > theirs["waitSeconds"]["max"]:
        return "a pod stays Pending for longer"
    if ours["preemptions"] > theirs["preemptions"]:
        return f"it preempts more pods ({ours['preemptions']:,} against {theirs['preemptions']:,})"
    return None
