"""Shorthands for the controllers' tests."""

from kubesim.kube import writes
from kubesim.kube.objects import with_metadata
from kubesim.kube.resources import Resource

WIDGETS = Resource("example.com/v1", "widgets", "Widget", True)


def annotated(obj, annotations):
    return with_metadata(obj, annotations={**obj["metadata"].get("annotations", {}), **annotations})


def restart_controllers(sim):
    """They lose their memory and list again."""
    del sim.clients["controllers"]
    sim.advance(0)


def set_condition(sim, resource, name, kind, status, **fields):
    changes = {"status": {"conditions": [{"type": kind, "status": status, **fields}]}}
    sim.perform(writes.patch(resource, sim.get(resource, name), changes, "status", strategic=True))


def owned_by(obj, *owners, blocks=True):
    """The owners as stored. The first is the controller."""
    references = [
        {
            **{key: owner[key] for key in ("apiVersion", "kind")},
            **{key: owner["metadata"][key] for key in ("name", "uid")},
            "blockOwnerDeletion": blocks,
            "controller": owner is owners[0],
        }
        for owner in owners
    ]
    return with_metadata(obj, ownerReferences=references)


def make_config(name, namespace="default", **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace, **metadata}}


def make_namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def make_budget(name="web", **spec):
    spec = {"selector": {"matchLabels": {"app": "web"}}, **spec}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


def make_quota(hard, **spec):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": {"hard": hard, **spec}}


def make_widget_definition():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": WIDGETS.name},
        "spec": {
            "group": WIDGETS.group,
            "scope": "Namespaced",
            "names": {"plural": WIDGETS.plural, "kind": WIDGETS.kind},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def make_widget(name, namespace="default", **spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": WIDGETS.api_version, "kind": WIDGETS.kind, "metadata": metadata, "spec": spec}


def names(sim, resource):
    return sorted(each["metadata"]["name"] for each in sim.list(resource))
