"""Replays recorded sequences on kubesim in this process, and compares every attempt with kube-scheduler's."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from kubesim.kube.writes import MERGE_PATCH, Write
from kubesim.scheduler.attempt import Attempt
from kubesim.scheduler.cycle import Cycle
from kubesim.scheduler.handle import Handle
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.plugin import Plugin
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import SCHEDULER, Settings
from tools.conformance.scheduling.check import differs
from tools.conformance.scheduling.cluster import KINDS, Json, namespace_of, scheduled_condition
from tools.conformance.scheduling.families.base import name_of
from tools.conformance.scheduling.sequences.recordings import FOLDER, read_recording, recordings_in


class Witness(Plugin):
    """Annotations keep only the best nodes of a large cluster, so the whole attempt is taken from PostBind."""

    name = "Witness"
    attempt: Attempt

    def post_bind(self, cycle: Cycle, node: str) -> None:
        self.attempt = cycle.attempt


class Replay:
    def __init__(self, sequence: Json) -> None:
        self._sequence = sequence
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "configuration.json")).write_text(json.dumps(sequence["config"]))
            options = SchedulerOptions(annotations="never", config_file=path)
            self._cluster = LocalCluster(Settings(components=(SCHEDULER,), scheduler=options))
            self._cluster.settle()
        scheduler = self._cluster.clients[SCHEDULER].component
        [profile] = scheduler.setup.profiles.values()
        self._witness = Witness({}, Handle(scheduler, profile.name, Witness.name))
        profile.at["postBind"].append(self._witness)

    def disagreements(self) -> Iterator[str]:
        for obj in self._sequence["objects"]:
            self._write("create", obj, obj)
        for step in self._sequence["steps"]:
            if pod := step.get("arrive"):
                yield from (f"{name_of(pod)}: {each}" for each in self._arrive(pod, step["expect"]))
            elif node := step.get("create"):
                self._write("create", node, node)
            elif node := step.get("patch"):
                self._write("patch", node, step["with"])
            else:
                self._delete(step["delete"])

    def _arrive(self, pod: Json, expect: Json) -> Iterator[str]:
        self._write("create", pod, pod)
        self._cluster.settle()
        stored = self._stored(pod)
        node = stored["spec"].get("nodeName")
        if node and expect["outcome"] == "scheduled":
            yield from _attempt_diff(self._witness.attempt, expect)
        else:
            yield from differs("message", expect.get("message"), scheduled_condition(stored).get("message"))
        if node is None or node != expect.get("node"):
            self._delete(pod)
            if "node" in expect:  # A tie fell otherwise: go on from the state that kube-scheduler was in.
                self._write("create", pod, {**pod, "spec": {**pod["spec"], "nodeName": expect["node"]}})

    def _target(self, obj: Json):
        resource = self._cluster.server.registry.catalog.for_kind(KINDS[obj["kind"]][0], obj["kind"]).resource
        return resource, namespace_of(obj) if resource.namespaced else ""

    def _stored(self, obj: Json) -> Json | None:
        resource, namespace = self._target(obj)
        record = self._cluster.server.store.get(resource.name, (namespace, name_of(obj)))
        return record and record.obj

    def _write(self, verb: str, obj: Json, body: Json) -> None:
        name, patch_type = "" if verb == "create" else name_of(obj), MERGE_PATCH if verb == "patch" else ""
        self._cluster.server.registry.perform(Write(verb, *self._target(obj), name, body, "", patch_type))

    def _delete(self, obj: Json) -> None:
        if self._stored(obj):
            self._write("delete", obj, {"gracePeriodSeconds": 0})


def _attempt_diff(attempt: Attempt, expect: Json) -> Iterator[str]:
    names = [attempt.node_names[row] for row in attempt.feasible]
    if attempt.node not in expect["best"]:
        yield f"went to {attempt.node}, which is not among the best: {expect['best']}"
    yield from differs("nodes examined", expect["examined"], len(attempt.examined))
    if sorted(names) != expect["feasible"]:
        yield f"feasible on one side only: {sorted(set(names).symmetric_difference(expect['feasible']))}"
        return
    order = sorted(range(len(names)), key=names.__getitem__)
    scores = {each.plugin: (each.normalized * each.weight)[order].tolist() for each in attempt.scores}
    for plugin in sorted({*scores, *expect["scores"]}):
        yield from differs(f"{plugin} scores", expect["scores"].get(plugin), scores.get(plugin))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="*", type=Path, default=recordings_in(FOLDER), metavar="FILE")
    failed = False
    for path in parser.parse_args().recordings:
        sequence = read_recording(path)
        found = list(Replay(sequence).disagreements())
        expected = [step["expect"] for step in sequence["steps"] if "expect" in step]
        placed = [each for each in expected if "node" in each]
        scores = sum(len(each["feasible"]) * len(each["scores"]) for each in placed)
        summary = f"{len(expected)} pods, {len(placed)} placed, {scores} scores, {len(found)} disagreements"
        print(*found, f"{path.name}: {summary}", sep="\n")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
