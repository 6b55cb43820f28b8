"""Why one node won, and why another did not."""

from kubesim.kube.objects import Object
from kubesim.kube.wording import counted, listed
from kubesim.scheduler.cycle import PRE_FILTER
from kubesim.scheduler.explain.listing import Listing


def decision(listing: Listing, limit: int) -> Object:
    """Of a recorded attempt, whose ranking starts with the chosen node."""
    table, ranking = listing.table, listing.ranking
    winner = listing.node(ranking[0])
    result: Object = {"kind": "only", "plugin": None, "runnerUp": None, "margin": None, "ties": 0, "tiedWith": []}
    if table.was_nominated:
        text = "An earlier preemption had made room for it there, so no other node was examined."
        return {**result, "kind": "nominated", "text": text}
    if len(ranking) == 1:
        among = "examined " * (len(table.examined) < len(table.node_names))
        return {**result, "text": f"It was the only {among}node to pass the filters, so none was scored."}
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
        text = (
            f"Node {name} is no longer in the cluster." if today else f"Node {name} was not in the cluster at the time."
        )
        blank: Object = {"rank": None, "total": None, "scores": {}, "failures": []}
        return {"name": name, "verdict": "absent", **blank, "text": text}
    entry = listing.node(names.index(name))
    rival = listing.node(names.index(chosen)) if chosen in names else None
    text = _today(entry, rival) if today else _then(entry, rival, listing)
    return {**entry, "text": text}


def _today(entry: Object, rival: Object | None) -> str:
    name = entry["name"]
    if entry["failures"]:
        return f"Node {name} fails {_failed(entry)} today."
    if entry["total"] is None:
        return f"Node {name} is the only node that passes the filters today."
    text = f"Node {name} passes the filters today, and ranks {entry['rank']} with {entry['total']} points."
    if rival and rival["total"] is not None and rival["total"] > entry["total"]:
        text += f" {rival['name']} has {rival['total']}{_account(_leads(rival, entry))}."
    return text


def _then(entry: Object, winner: Object | None, listing: Listing) -> str:
    name = entry["name"]
    if entry["verdict"] == "rejected":
        return f"Node {name} failed {_failed(entry)}."
    if winner is None:
        return f"Node {name} was {entry['verdict']} in the last attempt."
    if name == winner["name"]:
        return f"Node {name} was chosen."
    if entry["verdict"] == "not examined":
        table = listing.table
        cause = f"the search stopped once it had found {counted(len(table.feasible), 'feasible node')}"
        if table.was_nominated:
            cause = f"room was being held for the pod on {winner['name']}"
        elif any(
            plugin == PRE_FILTER and each.nodes[table.node_names.index(name)] for plugin, each in table.objections
        ):
            cause = "PreFilter had narrowed the search to other nodes"
        outcome = f"failed {_failed(entry)}" if entry["failures"] else "passed the filters"
        return f"Node {name} was not examined: {cause}. It would have {outcome}."
    if entry["total"] == winner["total"]:
        return f"Node {name} tied with {winner['name']} at {entry['total']} points, and lost the seeded random draw."
    margin = counted(winner["total"] - entry["total"], "point")
    behind = f"ranked {entry['rank']}, {margin} behind {winner['name']}"
    return f"Node {name} passed the filters but {behind}{_account(_leads(winner, entry))}."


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
    rest = ", ".join(f"{name} {points:+}" for name, points in others)
    if lead < sum(leads.values()):  # It would have won without any one of them.
        return f": {plugin} {lead:+}, {rest}"
    return f": {plugin} made the difference ({lead:+}{f'; {rest}' if rest else ''})"
