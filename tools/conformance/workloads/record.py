"""Plays the scripts on a real control plane, and writes down what they end in.

    python -m tools.conformance.workloads.record [SCRIPT ...]

The API server, the scheduler and the controller manager are the real ones. kubesim supplies only what a cluster on one
machine lacks: kubelets and a volume provisioner.
"""

import argparse
import json
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

from kubesim.kube.errors import ApiError
from kubesim.kube.resources import EVENTS, PODS
from tools.conformance.workloads.check import RECORDINGS
from tools.conformance.workloads.run import Cluster, play
from tools.conformance.workloads.scripts import SCRIPTS
from tools.conformance.workloads.snapshot import KINDS
from tools.controlplane import ControlPlane

REAL = (
    "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob,ttl-after-finished,"
    "garbagecollector,disruption,resourcequota,pvc-protection"
)
SUPPLIED = "kubelet,persistentvolume-binder-controller"
QUIET_SECONDS = 5
_METHODS = {"create": "POST", "patch": "PATCH", "delete": "DELETE"}


class RealCluster(Cluster):
    def __init__(self, plane):
        self._plane = plane
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=plane.tls)
        self._opener = urllib.request.build_opener(*handlers)

    def perform(self, write):
        path = write.resource.path(write.namespace, write.name, write.subresource)
        self._open(path, _METHODS[write.verb], json.dumps(write.body).encode(), write.patch_type).close()

    def list(self, resource, namespace):
        with self._open(resource.path(namespace)) as response:
            return json.load(response)["items"]

    def settle(self, namespace, seconds):
        time.sleep(seconds)
        before = None
        # A refused creation is tried again and again, and each try changes its Event.
        while (now := [self.list(resource, namespace) for resource in KINDS if resource != EVENTS]) != before:
            before = now
            time.sleep(QUIET_SECONDS)

    def follow_pods(self, namespace, observe):
        def follow(stream):
            with stream, suppress(OSError, HTTPException):  # It ends with the API server.
                for change in map(json.loads, stream):
                    observe(change["object"], change["type"] == "DELETED")

        stream = self._open(PODS.path(namespace) + "?watch=true&resourceVersion=0&timeoutSeconds=3600")
        threading.Thread(target=follow, args=(stream,), daemon=True).start()

    def _open(self, path, method="GET", body=None, content_type=""):
        headers = {"Authorization": f"Bearer {self._plane.token}", "Content-Type": content_type or "application/json"}
        try:
            return self._opener.open(urllib.request.Request(self._plane.url + path, body, headers, method=method))
        except urllib.error.HTTPError as error:
            raise ApiError.from_status(json.load(error)) from None


def record(cluster, name):
    checks = play(cluster, name, SCRIPTS[name])
    (RECORDINGS / f"{name}.jsonl").write_text("".join(json.dumps(check) + "\n" for check in checks))
    print(f"{name}: {len(checks)} checks", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scripts", nargs="*", metavar="SCRIPT", help=", ".join(SCRIPTS))
    names = parser.parse_args().scripts or list(SCRIPTS)
    if unknown := [name for name in names if name not in SCRIPTS]:
        parser.error(f"there is no script {unknown[0]!r}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ControlPlane() as plane:
        plane.start_scheduler(plane.kubeconfig)
        plane.start_controllers(plane.kubeconfig, REAL)
        command = [
            "controllers",
            f"--kubeconfig={plane.kubeconfig}",
            "--allow-real-cluster",
            f"--controllers={SUPPLIED}",
        ]
        plane.processes["kubesim"] = subprocess.Popen([sys.executable, "-m", "kubesim", *command])
        time.sleep(2 * QUIET_SECONDS)  # Neither offers a way to ask whether it has started.
        with ThreadPoolExecutor(len(names)) as pool:
            outcomes = [pool.submit(record, RealCluster(plane), name) for name in names]
    if errors := [
        f"{name}: {each.exception()}" for name, each in zip(names, outcomes, strict=True) if each.exception()
    ]:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
