"""What any scheduler leaves behind: its events, and the result annotations of kube-scheduler-simulator."""

import orjson

from kubesim.apiserver.store import Store
from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import Object, annotations_of, dig
from kubesim.kube.resources import EVENTS
from kubesim.kube.selectors import as_int64

KEPT_EVENTS = 10
SCHEDULING = ("Scheduled", "FailedScheduling", "Preempted")


def scheduling_events(store: Store, pod: Object) -> list[Object]:
    """The newest few, oldest first."""
    metadata, events = pod["metadata"], []
    for record in store.find(EVENTS.name, ("involvedObject.name", metadata["name"])):
        event = record.obj
        about = event["involvedObject"]
        same = (about.get("kind"), about.get("namespace")) == ("Pod", metadata["namespace"])
        if same and about.get("uid", metadata["uid"]) == metadata["uid"] and event.get("reason") in SCHEDULING:
            time = dig(event, "series", "lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime")
            events.append(
                {
                    "time": (time or event["metadata"]["creationTimestamp"])[:19] + "Z",
                    "reason": event["reason"],
                    "from": event.get("reportingComponent") or dig(event, "source", "component"),
                    "byKubesim": event.get("reportingInstance", "").endswith("-kubesim"),
                    "message": event.get("message", ""),
                }
            )
    return sorted(events, key=lambda each: each["time"])[-KEPT_EVENTS:]


def annotated_tables(pod: Object, focus: str, limit: int) -> Object:
    """The explanation's keys that the annotations can fill. Nothing if they are absent, or about another node."""
    verdicts, raw, final = (_table(pod, f"{key}-result") for key in ("filter", "score", "finalscore"))
    chosen = pod["spec"].get("nodeName", "")
    if not (verdicts or final) or annotations_of(pod).get(RESULT_PREFIX + "selected-node", chosen) != chosen:
        return {}
    scorers = list(dict.fromkeys(plugin for row in final.values() for plugin in row))
    nodes = [
        _node(name, verdicts.get(name, {}), raw.get(name, {}), final.get(name, {})) for name in {**verdicts, **final}
    ]
    nodes.sort(key=lambda each: (-(each["total"] or 0), each["name"] != chosen, each["name"]))
    feasible = [each for each in nodes if not each["failures"]]
    rejected = [each for each in nodes if each["failures"]]
    ranks: dict[int, int] = {}
    for place, entry in enumerate(feasible, 1):
        entry["rank"] = None if entry["total"] is None else ranks.setdefault(entry["total"], place)
    groups: dict[tuple[str, str], list[str]] = {}
    for entry in rejected:
        for failure in entry["failures"]:
            groups.setdefault((failure["plugin"], failure["reason"]), []).append(entry["name"])
    return {
        "counts": {"nodes": len(nodes), "examined": len(nodes), "feasible": len(feasible)},
        "filters": list(dict.fromkeys(plugin for row in verdicts.values() for plugin in row)),
        "scorers": [{"plugin": plugin, "weight": None} for plugin in scorers],
        "nodes": [*feasible[:limit], *rejected[:limit]],
        "reasons": [
            {
                "plugin": plugin,
                "reason": reason,
                "count": len(names),
                "specifics": [{"detail": None, "count": len(names), "nodes": names[:limit]}],
            }
            for (plugin, reason), names in groups.items()
        ],
        "focus": next(({**each, "text": _sentence(each)} for each in nodes if each["name"] == focus), None),
    }


def _table(pod: Object, key: str) -> dict[str, dict[str, str]]:
    """Anyone can write an annotation, so what is not a table counts as absent."""
    try:
        table = orjson.loads(annotations_of(pod).get(RESULT_PREFIX + key, "{}"))
    except orjson.JSONDecodeError:
        return {}
    rows = table.items() if isinstance(table, dict) else ()
    return {name: {plugin: str(cell) for plugin, cell in row.items()} for name, row in rows if isinstance(row, dict)}


def _node(name: str, verdicts: dict[str, str], raw: dict[str, str], final: dict[str, str]) -> Object:
    failures = [
        {"plugin": plugin, "reason": why, "detail": None} for plugin, why in verdicts.items() if why != "passed"
    ]
    weighted = {plugin: as_int64(text) or 0 for plugin, text in final.items()}
    return {
        "name": name,
        "verdict": "rejected" if failures else "feasible",
        "rank": None,
        "total": sum(weighted.values()) if weighted else None,
        "scores": {
            plugin: {"raw": as_int64(raw.get(plugin, "")), "normalized": None, "weighted": score}
            for plugin, score in weighted.items()
        },
        "failures": failures,
    }


def _sentence(entry: Object) -> str:
    if entry["failures"]:
        return f"Node {entry['name']} failed {entry['failures'][0]['plugin']}."
    ranked = f", and ranked {entry['rank']} with {entry['total']} points" if entry["rank"] else ""
    return f"Node {entry['name']} passed the filters{ranked}."
