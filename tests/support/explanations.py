"""Explanations of an in-process cluster's pods."""

from functools import partial

import click
import orjson

from kubesim.cli.explanation_text import explanation_lines
from kubesim.kube.resources import NODES, PODS
from kubesim.simulation import explanation
from kubesim.simulation.settings import SCHEDULER


def explain(sim, name, **options):
    ask = partial(sim.ask, SCHEDULER) if SCHEDULER in sim.clients else None
    return orjson.loads(orjson.dumps(explanation.explain(sim.server.store, ask, "default", name, **options)))


def text_of(explained, width=100, **options):
    return click.unstyle("\n".join(explanation_lines(explained, width, **options)))


def load(sim, *batches):
    """Each batch has settled before the next is created."""
    for batch in batches:
        sim.create(*batch)
        sim.settle()


def carry_out(sim, suggestion):
    for step in suggestion["steps"]:
        resource, name, namespace = {"Pod": PODS, "Node": NODES}[step["kind"]], step["name"], step["namespace"]
        if step["action"] == "patch":
            sim.patch(resource, name, step["patch"], step["subresource"] or "", namespace)
        else:
            sim.delete(resource, name, namespace, grace_seconds=0)
            if step["action"] == "replace":
                sim.create(step["object"])
    sim.settle()
