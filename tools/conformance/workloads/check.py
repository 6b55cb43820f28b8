"""Plays the scripts on kubesim, in virtual time, and shows where it differs from the recordings.

python -m tools.conformance.workloads.check [SCRIPT ...]
"""

import difflib
import json
import sys
from pathlib import Path

import yaml

from kubesim.kube.resources import PODS
from kubesim.scheduler.options import SchedulerOptions
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import Settings
from tools.conformance.workloads.run import Cluster, play
from tools.conformance.workloads.scripts import SCRIPTS

RECORDINGS = Path(__file__).parent / "recordings"


class SimulatedCluster(Cluster):
    def __init__(self):
        self._cluster = LocalCluster(Settings(scheduler=SchedulerOptions(annotations="never")))
        self._store = self._cluster.server.store

    def perform(self, write):
        self._cluster.server.registry.perform(write)

    def list(self, resource, namespace):
        return [record.obj for record in self._store.records(resource.name, namespace)]

    def settle(self, namespace, seconds):
        self._cluster.advance(seconds)
        self._cluster.settle()

    def follow_pods(self, namespace, observe):
        def follow(changes):
            for storage, record, _, deleted in changes:
                if storage == PODS.name:
                    observe(record.obj, deleted)

        self._store.listeners.append(follow)


def differences(name):
    """A diff of the checks that differ, or nothing."""
    recorded = map(json.loads, (RECORDINGS / f"{name}.jsonl").read_text().splitlines())
    lines = []
    for real, ours in zip(recorded, play(SimulatedCluster(), name, SCRIPTS[name]), strict=True):
        texts = (yaml.safe_dump(each, width=200).splitlines() for each in (real, ours))
        lines += difflib.unified_diff(*texts, f"Kubernetes: {real['title']}", "kubesim", lineterm="")
    return "\n".join(lines)


def main():
    found = {name: differences(name) for name in sys.argv[1:] or SCRIPTS}
    for name, difference in found.items():
        print(f"{name}: {difference or 'the same'}")
    sys.exit(any(found.values()))


if __name__ == "__main__":
    main()
