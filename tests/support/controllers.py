"""Shorthands for the controllers' tests."""

from kubesim.kube import writes
from kubesim.kube.objects import with_metadata


def annotated(obj, annotations):
    return with_metadata(obj, annotations={**obj["metadata"].get("annotations", {}), **annotations})


def restart_controllers(sim):
    """They lose their memory and list again."""
    del sim.clients["controllers"]
    sim.advance(0)


def set_condition(sim, resource, name, kind, status, **fields):
    changes = {"status": {"conditions": [{"type": kind, "status": status, **fields}]}}
    sim.perform(writes.patch(resource, sim.get(resource, name), changes, "status", strategic=True))
