"""Why one node won, and why another did not."""

from kubesim.kube.objects import Object
from kubesim.kube.wording import counted, listed
from kubesim.scheduler.cycle import PRE_FILTER
from kubesim.scheduler.explain.listing import Listing
from kubesim.scheduler.verdicts import Objection


def decision(listing: Listing, limit: int) -> Object:
    """Of a recorded attempt, whose ranking starts with the chosen node."""
    table, ranking = listing.table, listing.ranking
    winner = listing.node(ranking[0])
    result: Object = {"kind": "only", "plugin": None, "runnerUp": None, "margin": None, "ties": 0, "tiedWith": []}
    if table.was_nominated:
        text = "An earlier preemption had made room for it there, so no other node was examined."
        return {**result, "kind": "nominated", "text": text}
    if len(ranking) == 1:
        if len(table.examined) < len(table.node_names) and not table.objections:
            return {**result, "text": "It was the first node to pass the filters, and the profile scores none."}
        return {**result, "text": "It was the only node to pass the filters, so none was scored."}
    best = int((table.totals == table.totals.max()).sum())
    tied = [table.node_names[row] for row in ranking[1:best].tolist()]
    result.update(kind="tie" if tied else "score", ties=len(tied), tiedWith=tied[:limit])
    sentences = []
    if tied:
        sentences.append(f"It tied with {listed(tied)} at {winner['total']} points, and won the seeded random draw.")
    if best < len(ranking):
        second = listing.node(ranking[best])
        leads, margin = _leads(winner, second), winner["total"] - second["total"]
        result.update(plugin=next(iter(leads), None), runnerUp=second["name"], margin=margin)
        beat = f"{'They beat' if tied else 'It beat'} {second['name']} by {counted(margin, 'point')}"
        sentences.append(f"{beat}, {winner['total']} to {second['total']}{_account(leads)}.")
    return {**result, "text": " ".join(sentences)}


def why_not(listing: Listing, name: str, chosen: str, *, today: bool) -> Object:
    """One node's entry, with a sentence that compares it with the chosen one, if there is one."""
    names = listing.table.node_names
    if name not in names:
        text = f"{name} is no longer in the cluster." if today else f"{name} was not in the cluster at the time."
        blank: Object = {"rank": None, "total": None, "scores": {}, "failures": []}
        return {"name": name, "verdict": "absent", **blank, "text": text}
    entry = listing.node(names.index(name))
    rival = listing.node(names.index(chosen)) if chosen in names else None
    text = _today(entry, rival) if today or not rival else _then(entry, rival, listing)
    return {**entry, "text": text}


def _today(entry: Object, rival: Object | None) -> str:
    name = entry["name"]
    if entry["failures"]:
        return f"{name} fails {_failed(entry)} today."
    if entry["total"] is None:
        return f"{name} is the only node that passes the filters today."
    text = f"{name} passes the filters today, and ranks {entry['rank']} with {entry['total']} points."
    if rival and rival["total"] is not None and rival["total"] > entry["total"]:
        text += f" {rival['name']} has {rival['total']}{_account(_leads(rival, entry))}."
    return text


def _then(entry: Object, winner: Object, listing: Listing) -> str:
    name = entry["name"]
    if name == winner["name"]:
        return f"{name} is the node that was chosen."
    if entry["verdict"] == "rejected":
        return f"{name} failed {_failed(entry)}."
    if entry["verdict"] == "not examined":
        table = listing.table
        cause = f"the search stopped once it had found {counted(len(table.feasible), 'feasible node')}"
        if table.was_nominated:
            cause = f"room was being held for the pod on {winner['name']}"
        elif len(table.examined) + sum(map(_ruled_out, table.objections)) == len(table.node_names):
            cause = "PreFilter had narrowed the search to other nodes"
        outcome = f"failed {_failed(entry)}" if entry["failures"] else "passed the filters"
        return f"{name} was not examined: {cause}. It would have {outcome}."
    if entry["total"] == winner["total"]:
        return f"{name} tied with {winner['name']} at {entry['total']} points, and lost the seeded random draw."
    margin = counted(winner["total"] - entry["total"], "point")
    behind = f"ranked {entry['rank']}, {margin} behind {winner['name']}"
    return f"{name} passed the filters but {behind}{_account(_leads(winner, entry))}."


def _ruled_out(objection: Objection) -> int:
    return int(objection.rejection.nodes.sum()) if objection.plugin == PRE_FILTER else 0


def _failed(entry: Object) -> str:
    return listed(list(dict.fromkeys(each["plugin"] for each in entry["failures"])), 8)


def _leads(winner: Object, other: Object) -> dict[str, int]:
    """Each plugin's part in the margin, the largest first."""
    leads = {name: each["weighted"] - other["scores"][name]["weighted"] for name, each in winner["scores"].items()}
    return dict(sorted(((name, lead) for name, lead in leads.items() if lead), key=lambda pair: -pair[1]))


def _account(leads: dict[str, int]) -> str:
    if not leads:
        return ""
    (plugin, lead), *others = leads.items()
    rest = "".join(f", {name} {points:+}" for name, points in others)
    return f": {plugin} made the difference ({lead:+}{';' + rest[1:] if rest else ''})"
