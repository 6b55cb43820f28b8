"""The result annotations of kubernetes-sigs/kube-scheduler-simulator."""

from typing import Any

import orjson

from kubesim.kube.names import RESULT_PREFIX
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.explain.tables import filter_table, score_table
from kubesim.scheduler.pod_info import PodInfo

MAX_NODES_ON_AUTO = 100


class Annotator:
    def __init__(self, mode: str) -> None:
        self._mode = mode

    def of(self, pod: PodInfo, attempt: Attempt) -> dict[str, str]:
        if self._mode == "never" or len(attempt.node_names) > MAX_NODES_ON_AUTO:
            return {}
        results: dict[str, Any] = {"filter-result": filter_table(attempt)}
        for key, final in (("score-result", False), ("finalscore-result", True)):
            table = score_table(attempt, final=final)
            results[key] = {node: {plugin: str(score) for plugin, score in row.items()} for node, row in table.items()}
        texts = {key: orjson.dumps(value).decode() for key, value in results.items()}
        return {RESULT_PREFIX + key: text for key, text in {**texts, "selected-node": attempt.node}.items()}
