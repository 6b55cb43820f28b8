"""Applies, applies again and deletes each manifest of a folder, on kubesim and on the reference, and compares the two.

    python -m tools.compare_manifests FOLDER

Each file is tried client-side and server-side. kubectl's output is compared, and so are the stored objects. Neither
server has a scheduler or controllers. The reference would call the addresses in webhooks, APIServices and conversion
webhooks, so those objects go to kubesim alone, which must take them. Exit status: 0 all alike, 1 some differ.
"""

import argparse
import difflib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.yaml_text import load_yaml
from tools.conformance.api.normalise import Normaliser
from tools.controlplane import BIN, ControlPlane

SUFFIXES = (".yaml", ".yml", ".json")
CALLS_OUT = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService")
MODES = {"client-side": "--server-side=false", "server-side": "--server-side=true"}
OWN_NOTICE = re.compile(r"Warning: .*\bkubesim\b")  # what it stores but does not enforce
SHOWN_LINES = 20
KUBECTL_SECONDS = 300


class Side:
    def __init__(self, kubeconfig: Path) -> None:
        self._kubeconfig = kubeconfig

    def kubectl(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [BIN / "kubectl", f"--kubeconfig={self._kubeconfig}", *map(str, arguments)]
        environment = {"PATH": os.defpath, "HOME": str(self._kubeconfig.parent)}
        return subprocess.run(
            command, input=stdin, env=environment, capture_output=True, text=True, timeout=KUBECTL_SECONDS
        )

    def transcript(self, path: Path, objects: list[Object], mode: str) -> tuple[list[str], bool]:
        """What kubectl printed and what was stored, and whether every step succeeded."""
        own = {each["metadata"].get("name") for each in objects if each["kind"] == "Namespace"}
        for name in {each["metadata"].get("namespace") for each in objects} - own - {None}:
            self.kubectl("create", "namespace", name)
        apply = "apply", mode, "-f", path
        steps = [self.kubectl(*apply), self.kubectl(*apply)]
        stored = self._stored(path)
        steps.append(self.kubectl("delete", "--wait=false", "-f", path))
        self._finish_deleting(path)
        lines = [
            line
            for step in steps
            for line in (f"$ {step.args[2]}: exit {step.returncode}", *(step.stdout + step.stderr).splitlines())
            if not OWN_NOTICE.match(line)
        ]
        return lines + [line for obj in stored for line in _comparable(obj)], not any(each.returncode for each in steps)

    def _stored(self, path: Path) -> list[Object]:
        found = self.kubectl("get", "--ignore-not-found", "--show-managed-fields", "-ojson", "-f", path).stdout
        return _flattened([json.loads(found or "null")])

    def _finish_deleting(self, path: Path) -> None:
        """Does what the absent controllers would, so that the next run starts clean."""
        for obj in self._stored(path):
            obj["metadata"]["finalizers"] = []
            if obj["kind"] == "Namespace":
                finalize = f"/api/v1/namespaces/{obj['metadata']['name']}/finalize"
                self.kubectl("replace", f"--raw={finalize}", "-f-", stdin=json.dumps({**obj, "spec": {}}))
            else:
                self.kubectl("replace", "-f-", stdin=json.dumps(obj))
                self.kubectl("delete", "--force", "--wait=false", "-f-", stdin=json.dumps(obj))


def _comparable(obj: Object) -> list[str]:
    masked = Normaliser("<none>", keep_managed_fields=True).value(obj)
    return [f"{obj['kind']}/{obj['metadata']['name']}: {line}" for line in _leaves(masked, "")]


def _leaves(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict | list) and value:
        for key, child in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from _leaves(child, f"{path}.{key}")
    else:
        yield f"{path} = {'<node-port>' if path.endswith('.healthCheckNodePort') else json.dumps(value)}"


def _flattened(documents: list[Object | None]) -> list[Object]:
    objects: list[Object] = []
    for document in filter(None, documents):
        if not isinstance(document, dict):
            raise ValueError("a document is not an object")
        objects += _flattened(document["items"] or []) if "items" in document else [document]
    return objects


def calls_out(obj: Object) -> bool:
    return obj["kind"] in CALLS_OUT or dig(obj, "spec", "conversion", "strategy") == "Webhook"


def read_objects(path: Path) -> list[Object]:
    try:
        objects = _flattened(list(load_yaml(path.read_bytes())))
        if not all("kind" in each and isinstance(each.get("metadata"), dict) for each in objects):
            raise ValueError("an object lacks its kind or its metadata")
    except (OSError, ValueError, UserError) as error:
        raise UserError(f"{path}: {error}") from None
    return objects


def differences(path: Path, mode: str, ours: Side, real: Side, scratch: Path) -> list[str]:
    objects = read_objects(path)
    shared, ours_alone = ([each for each in objects if calls_out(each) == side] for side in (False, True))
    if ours_alone:
        path = scratch / "manifest.yaml"
        path.write_text(yaml.safe_dump_all(ours_alone))
        lines, succeeded = ours.transcript(path, ours_alone, mode)
        if not succeeded:
            return lines
        path.write_text(yaml.safe_dump_all(shared))
    (expected, succeeded), (got, _) = (side.transcript(path, shared, mode) for side in (real, ours))
    if shared and not succeeded:
        print("  note: the reference refuses part of the next file")
    changes = difflib.unified_diff(expected, got, "reference", "kubesim", n=0, lineterm="")
    return [line for line in changes if not line.startswith("@@")]


@contextmanager
def simulator(folder: Path) -> Iterator[Side]:
    kubeconfig = folder / "kubeconfig"
    command = [sys.executable, "-m", "kubesim", "apiserver", "--port=0", f"--kubeconfig-out={kubeconfig}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                raise UserError("kubesim did not start")
            yield Side(kubeconfig)
        finally:
            process.terminate()


def compare(folder: Path) -> bool:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES and path.is_file())
    if not paths:
        raise UserError(f"{folder}: no {', '.join(SUFFIXES)} files there")
    count = sum(len(read_objects(path)) for path in paths)
    alike = dict.fromkeys(MODES, 0)
    with tempfile.TemporaryDirectory() as scratch, simulator(Path(scratch)) as ours, ControlPlane() as plane:
        for path in paths:
            for name, mode in MODES.items():
                found = differences(path, mode, ours, Side(plane.kubeconfig), Path(scratch))
                alike[name] += not found
                print(f"{'DIFFERS' if found else 'alike  '} {name} {path.relative_to(folder)}", flush=True)
                for line in found[:SHOWN_LINES]:
                    print(f"    {line}")
    print(f"{len(paths)} files, {count} objects; alike:", ", ".join(f"{n} {name}" for name, n in alike.items()))
    return min(alike.values()) == len(paths)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    try:
        return 0 if compare(parser.parse_args().folder) else 1
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
