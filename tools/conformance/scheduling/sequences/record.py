"""Plays sequences on the real kube-scheduler, and records what it examined, scored and chose for each pod."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from tools.conformance.scheduling.cluster import Json, bound_node, object_path, pod_key, scheduled_condition
from tools.conformance.scheduling.families.base import name_of
from tools.conformance.scheduling.record import ReferenceCluster, scheduled_result
from tools.conformance.scheduling.sequences.recordings import FOLDER, write_recording
from tools.conformance.scheduling.sequences.story import PLANS, make_sequence
from tools.controlplane import ControlPlane

SCHEDULER_FLAGS = ["--vmodule=schedule_one=10,eventhandlers=4"]


class Recorder(ReferenceCluster):
    """Takes one step at a time, and waits until the scheduler's log shows that it has seen it."""

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(plane)
        self._step_began = 0
        self._running: set[str] = set()

    def log(self) -> str:
        with self.plane.log("kube-scheduler").open("rb") as log:
            log.seek(self._step_began)
            return log.read().decode(errors="replace")

    def _await_line(self, message: str, subject: str) -> str:
        line = re.compile(f'"{message}".*"{subject}".*\n')
        return self.wait_for(lambda: line.search(self.log()), f'"{message}" for {subject}')[0]

    def play(self, sequence: Json) -> None:
        self.wipe()
        self._running.clear()
        self.load(sequence["objects"])
        self.plane.start_scheduler(self.plane.kubeconfig, sequence["config"], SCHEDULER_FLAGS)
        for step in sequence["steps"]:
            self._step_began = self.plane.log("kube-scheduler").stat().st_size
            if pod := step.get("arrive"):
                step["expect"] = self._arrive(pod)
            elif node := step.get("create"):
                self.create(node)
                self._await_line("Add event for node", name_of(node))
            elif node := step.get("patch"):
                version = self.get(node)["metadata"]["resourceVersion"]
                if self.request("PATCH", object_path(node), step["with"])["metadata"]["resourceVersion"] != version:
                    self._await_line("Update event for node", name_of(node))
            else:
                self._delete(step["delete"])

    def _arrive(self, pod: Json) -> Json:
        """A pod that fits nowhere is deleted at once, since its retries would come at no fixed time."""
        self.create(pod)
        stored = self.wait_for_attempt(pod)
        if not (node := bound_node(stored)):
            self.force_delete(pod)
            self._await_line("Delete event for unscheduled pod", pod_key(pod))
            return {"outcome": "unschedulable", "message": scheduled_condition(stored)["message"]}
        self._running.add(pod_key(pod))
        self._await_line("Add event for scheduled pod", pod_key(pod))
        summary = self._await_line("Successfully bound pod to node", pod_key(pod))
        examined = int(re.findall(r"evaluatedNodes=(\d+)", summary)[0])
        return {**scheduled_result(self.log(), pod, node), "node": node, "examined": examined}

    def _delete(self, obj: Json) -> None:
        self.force_delete(obj)
        if obj["kind"] == "Node":
            self._await_line("Delete event for node", name_of(obj))
        elif pod_key(obj) in self._running:
            self._await_line("Delete event for scheduled pod", pod_key(obj))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plan", nargs="+", choices=PLANS, default=list(PLANS))
    parser.add_argument("--out", type=Path, default=FOLDER, metavar="DIR")
    args = parser.parse_args()
    with ControlPlane() as plane:
        recorder = Recorder(plane)
        for name in args.plan:
            sequence = make_sequence(name, args.seed)
            recorder.play(sequence)
            print(write_recording(args.out, sequence), flush=True)


if __name__ == "__main__":
    main()
