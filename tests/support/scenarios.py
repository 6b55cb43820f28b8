"""Scenarios as dicts, and the offline commands run in this process."""

import json

from click.testing import CliRunner

from kubesim.cli import kubesim
from tests.support.builders import make_pod

CONFIGURATION = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
_MOST_ALLOCATED = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
PACKING = {**CONFIGURATION, "profiles": [{"pluginConfig": [_MOST_ALLOCATED]}]}


def scenario(*steps, **spec):
    return {"apiVersion": "kubesim.io/v1", "kind": "Scenario", "spec": {"steps": list(steps), **spec}}


def create(obj, **fields):
    return {"create": {"object": obj, **fields}}


def deployment(name, replicas, cpu="1", **pod_spec):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": make_pod(name, cpu, **pod_spec)["spec"]}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def dumped(obj):
    """As if it came from a cluster."""
    status = {"phase": "Running"} if obj["spec"].get("nodeName") else obj.get("status", {})
    return {**obj, "metadata": {**obj["metadata"], "uid": f"uid-{obj['metadata']['name']}"}, "status": status}


def write(path, *documents):
    path.write_text("".join(json.dumps(each) + "\n" for each in documents))
    return path


def invoke(*arguments):
    """A UserError is raised."""
    return CliRunner().invoke(kubesim, list(map(str, arguments)), catch_exceptions=False)


def answer(*arguments, status=0):
    result = invoke(*arguments, "-o", "json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)
