"""Fills a new cluster with what `up` was asked for."""

from kubesim.apiserver.server import ApiServer
from kubesim.kube import writes
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object, with_metadata
from kubesim.simulation.demo import demo_objects
from kubesim.simulation.launch import Contents
from kubesim.simulation.nodes import make_nodes


def create_object(server: ApiServer, obj: Object) -> None:
    strategy = server.registry.catalog.for_kind(obj["apiVersion"], obj["kind"])
    if strategy is None:
        raise UserError(f"no kind {obj['kind']} is served in {obj['apiVersion']}")
    if strategy.resource.namespaced:
        obj = with_metadata(obj, namespace=obj["metadata"].get("namespace", "default"))
    server.registry.perform(writes.create(strategy.resource, obj))


def populate(server: ApiServer, contents: Contents) -> None:
    with server.store.transaction():
        for obj in (*make_nodes(contents.nodes), *(demo_objects() if contents.demo else ())):
            create_object(server, obj)
