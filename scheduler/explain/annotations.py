"""The result annotations of kubernetes-sigs/kube-scheduler-simulator."""

import logging
from collections.abc import Mapping

import orjson

from kubesim.kube.names import RESULT_PREFIX
from kubesim.kube.objects import annotations_of
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.explain.tables import best_rows, filter_table, score_table
from kubesim.scheduler.pod_info import PodInfo

log = logging.getLogger(__name__)

MAX_NODES_ON_AUTO = 100
BEST_NODES = 50  # listed on larger clusters
# Kubernetes allows 256 KiB for all of a pod's annotations. The rest is left for `kubectl apply` and later edits.
MAX_BYTES = 224 * 1024
MAX_REPLY_BYTES = 16 * 1024
HISTORY = RESULT_PREFIX + "result-history"
SELECTED_NODE = RESULT_PREFIX + "selected-node"
STEPS = {
    "prefilter-result-status": "preFilter",
    "prescore-result": "preScore",
    "reserve-result": "reserve",
    "permit-result": "permit",
    "prebind-result": "preBind",
    "bind-result": "bind",
}
EXTENDER_VERBS = ("filter", "prioritize", "preempt", "bind")


class Annotator:
    def __init__(self, mode: str) -> None:
        self._mode = mode
        self._stopped = False
        self._unseen: dict[str, str] = {}  # by UID: a history that was sent, and that the pod does not show yet

    def of(self, pod: PodInfo, attempt: Attempt) -> dict[str, str]:
        if self._mode == "never":
            return {}
        present = annotations_of(pod.obj)
        large = len(attempt.node_names) > MAX_NODES_ON_AUTO
        if self._mode == "auto" and large:
            self._give_notice(len(attempt.node_names))
            return _blanked(present)
        self._stopped = False
        room = MAX_BYTES - _size({key: text for key, text in present.items() if not key.startswith(RESULT_PREFIX)})
        limit = BEST_NODES if large else MAX_NODES_ON_AUTO
        while limit:
            results = _results(attempt, limit, present)
            newest = orjson.dumps(results)
            if (spare := room - _size(results) - len(HISTORY) - len(newest) - 2) >= 0:
                earlier = _newest_entries(self._unseen.get(pod.uid) or present.get(HISTORY, ""), spare)
                return {**results, HISTORY: (b"[%b]" % b",".join([*earlier, newest])).decode()}
            limit //= 2
        return _blanked(present)

    def sent(self, uid: str, annotations: Mapping[str, str]) -> None:
        if HISTORY in annotations:
            self._unseen[uid] = annotations[HISTORY]

    def seen(self, uid: str, annotations: Mapping[str, str]) -> None:
        if uid in self._unseen and self._unseen[uid] is annotations.get(HISTORY):
            del self._unseen[uid]

    def _give_notice(self, nodes: int) -> None:
        if not self._stopped:
            self._stopped = True
            log.warning(
                "pods get no result annotations while the cluster has over %d nodes (it has %d). "
                "Explanations still work, and setting annotations to `always` writes them for the best nodes.",
                MAX_NODES_ON_AUTO,
                nodes,
            )


def _size(annotations: Mapping[str, str]) -> int:
    return sum(len(key) + (len(text) if text.isascii() else len(text.encode())) for key, text in annotations.items())


def _blanked(present: Mapping[str, str]) -> dict[str, str]:
    """An earlier attempt's results must not pass for this one's."""
    stale = (key for key in present if key.startswith(RESULT_PREFIX) and key != HISTORY)
    return {key: "" if key == SELECTED_NODE else "{}" for key in stale}


def _results(attempt: Attempt, limit: int, present: Mapping[str, str]) -> dict[str, str]:
    rows = best_rows(attempt, limit)
    nominated = attempt.remedy and attempt.remedy.nominated
    values: dict[str, object] = {
        "filter-result": filter_table(attempt, rows),
        "score-result": score_table(attempt, rows, final=False),
        "finalscore-result": score_table(attempt, rows, final=True),
        "postfilter-result": {nominated: {attempt.remedied_by: "preemption victim"}} if nominated else {},
        "prefilter-result": {plugin: names[:limit] for plugin, names in attempt.only_nodes.items()},
        "permit-result-timeout": {plugin: _duration(seconds) for plugin, seconds in attempt.permit_timeouts.items()},
    }
    for key, point in STEPS.items():
        # A plugin that skips has an empty message.
        values[key] = {plugin: "" if text == "skip" else text for plugin, text in attempt.steps.get(point, {}).items()}
    for verb in EXTENDER_VERBS if attempt.extender_replies else ():
        replies = attempt.extender_replies.get(verb, {})
        values[f"extender-{verb}-result"] = {url: _bounded(reply) for url, reply in replies.items()}
    texts = {RESULT_PREFIX + key: orjson.dumps(value).decode() for key, value in values.items()}
    return {**_blanked(present), **texts, SELECTED_NODE: attempt.node}


def _bounded(reply: object) -> object:
    size = len(orjson.dumps(reply))
    return reply if size <= MAX_REPLY_BYTES else {"omitted": f"the reply has {size} bytes"}


def _duration(seconds: float) -> str:
    """As Go prints one: 500ms, 10s, 1m30s."""
    if 0 < seconds < 1:
        return f"{seconds * 1000:g}ms"
    minutes, rest = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours:g}h" if hours else "") + (f"{minutes:g}m" if hours or minutes else "") + f"{rest:g}s"


def _newest_entries(history: str, room: int) -> list[bytes]:
    try:
        entries = orjson.loads(history) if history else []
    except orjson.JSONDecodeError:
        return []
    kept = []
    for entry in reversed(entries) if isinstance(entries, list) else ():
        text = orjson.dumps(entry)
        if (room := room - len(text) - 1) < 0:
            break
        kept.append(text)
    return kept[::-1]
