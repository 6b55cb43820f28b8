"""A cluster on the in-process wiring, with shorthands."""

import orjson

from kubesim.kube import writes
from kubesim.kube.objects import condition_of, deep_copy
from kubesim.kube.resources import EVENTS, PODS
from kubesim.kube.writes import Write
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import Settings
from tests.support.shortcuts import check_shortcuts


class Sim(LocalCluster):
    def __init__(self, settings=None, **changes):
        super().__init__(settings or Settings(**changes))
        self.shortcuts_checked = check_shortcuts(self.server.registry)
        self._published = []
        self.server.store.listeners.append(
            lambda changes: self._published.extend((c.record, c.record.json) for c in changes)
        )

    def assert_nothing_stored_was_changed(self):
        for record, text in self._published:
            assert orjson.dumps(record.obj) == text, f"{record.key} was changed after it was stored"

    def perform(self, write):
        content = self.server.registry.perform(write).content
        return deep_copy(content if isinstance(content, dict) else content.obj)

    def create(self, *objects):
        """Returns the last one as stored."""
        for obj in objects:
            resource = self.server.registry.catalog.for_kind(obj["apiVersion"], obj["kind"]).resource
            namespace = obj["metadata"].get("namespace", "default") if resource.namespaced else ""
            created = self.perform(Write("create", resource, namespace, "", obj))
        return created

    def get(self, resource, name, namespace="default"):
        """A copy, or None."""
        record = self.server.store.get(resource.name, (namespace if resource.namespaced else "", name))
        return record and deep_copy(record.obj)

    def list(self, resource, namespace=""):
        return [deep_copy(record.obj) for record in self.server.store.records(resource.name, namespace)]

    def patch(self, resource, name, changes, subresource="", namespace="default"):
        return self.perform(writes.patch(resource, self.get(resource, name, namespace), changes, subresource))

    def delete(self, resource, name, namespace="default", **options):
        return self.perform(writes.delete(resource, self.get(resource, name, namespace), **options))

    def node_of(self, pod, namespace="default"):
        return self.get(PODS, pod, namespace)["spec"].get("nodeName")

    def message_of(self, pod, namespace="default"):
        return (condition_of(self.get(PODS, pod, namespace), "PodScheduled") or {}).get("message")

    def events_of(self, name):
        return [
            (each["reason"], each["message"]) for each in self.list(EVENTS) if each["involvedObject"]["name"] == name
        ]
