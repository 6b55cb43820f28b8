"""`kubesim.Cluster`."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial, wraps
from itertools import count as numbers
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from kubesim.apiserver.listing import list_order
from kubesim.apiserver.record import Record
from kubesim.apiserver.request import Request
from kubesim.apiserver.selection import Selection
from kubesim.kube import syntax
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, deep_copy
from kubesim.kube.resources import NODES, PODS
from kubesim.kube.wording import counted
from kubesim.kube.writes import MERGE_PATCH
from kubesim.scheduler.options import SchedulerOptions
from kubesim.scheduler.plugin import Plugin
from kubesim.simulation import explanation
from kubesim.simulation.configuration import store_configuration
from kubesim.simulation.exporting import export_chunks, write_export
from kubesim.simulation.importing.finishing import import_local
from kubesim.simulation.importing.manifests import MANAGER, apply_all
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.nodes import ZONES, make_node
from kubesim.simulation.sdk.flags import reworded, rewording
from kubesim.simulation.sdk.inputs import (
    Configuration,
    Duration,
    Selector,
    Source,
    Taint,
    arguments_of,
    configuration_of,
    is_path,
    items_of,
    json_copy,
    manifests_of,
    one_or_more,
    seconds_of,
    selector_text,
    taint_of,
    warn_of_configuration,
)
from kubesim.simulation.sdk.results import Explanation, Pod
from kubesim.simulation.sdk.served import Served
from kubesim.simulation.settings import CONTROLLERS, SCHEDULER, Settings
from kubesim.simulation.spellings import strategy_named

if TYPE_CHECKING:
    from kubesim.simulation.sdk.serving import ServingThread

P = ParamSpec("P")
T = TypeVar("T")
FilePath = str | os.PathLike[str]
log = logging.getLogger(__name__)


def _exclusive(method: Callable[Concatenate["Cluster", P], T]) -> Callable[Concatenate["Cluster", P], T]:
    """While the cluster is served, only the server's thread may touch it."""

    @wraps(method)
    def call(self: "Cluster", /, *args: P.args, **kwargs: P.kwargs) -> T:
        bound = partial(method, self, *args, **kwargs)
        with rewording():
            return self._serving.call(bound) if self._serving else bound()

    return call


def _with_plugin(options: SchedulerOptions, plugin: type[Plugin] | FilePath) -> SchedulerOptions:
    if isinstance(plugin, str | os.PathLike):
        return replace(options, plugin_files=(*options.plugin_files, Path(plugin)))
    return replace(options, plugins=(*(each for each in options.plugins if each is not plugin), plugin))


class Cluster:
    """A whole cluster in this process, on a virtual clock. Pods are scheduled and run inside `settle` and `advance`."""

    def __init__(
        self,
        *,
        nodes: int = 0,
        scheduler_config: Configuration | None = None,
        plugins: Iterable[type[Plugin] | FilePath] | type[Plugin] | FilePath = (),
        controllers: str = "*",
        annotations: Literal["auto", "always", "never"] = "auto",
        seed: int = 0,
    ) -> None:
        if annotations not in ("auto", "always", "never"):
            raise UserError(f"annotations: {annotations!r} is not auto, always or never")
        options = SchedulerOptions(seed, annotations)
        if isinstance(scheduler_config, str | os.PathLike) and is_path(scheduler_config):
            options = replace(options, config_file=Path(scheduler_config))
        elif scheduler_config is not None:
            options = replace(options, configuration=configuration_of(scheduler_config))
        for plugin in one_or_more(plugins):
            options = _with_plugin(options, plugin)
        with rewording():
            self._local = LocalCluster(Settings(seed, (SCHEDULER, CONTROLLERS), options, controllers))
        self._serving: ServingThread | None = None
        self._configured: Object | None = None  # by `configure`
        self.add_nodes(nodes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        nodes, pods = (len(self._local.server.store.records(each.name)) for each in (NODES, PODS))
        return f"<Cluster: {nodes} nodes, {pods} pods, at {self.now:%Y-%m-%d %H:%M:%S}>"

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self._local.clock.now(), UTC)

    @_exclusive
    def add_nodes(
        self,
        count: int = 1,
        *,
        cpu: float | str = 8,
        memory: int | str = "32Gi",
        pods: int = 110,
        capacity: Mapping[str, float | str] | None = None,
        zones: Sequence[str] = ZONES,
        labels: Mapping[str, str] | None = None,
        taints: Iterable[Taint] | Taint = (),
        prefix: str = "node",
    ) -> list[str]:
        """Ready nodes, dealt over the zones in turn. Returns their names."""
        zones = one_or_more(zones)
        if not isinstance(count, int | Integral) or count < 0 or not zones:
            raise UserError("add_nodes needs a whole count of 0 or more, and at least one zone")
        store = self._local.server.store
        unused = (number for number in numbers() if not store.get(NODES.name, ("", f"{prefix}-{number + 1}")))
        made = [make_node(f"{prefix}-{number + 1}", zones[number % len(zones)]) for number in islice(unused, count)]
        taints = [taint_of(each) for each in one_or_more(taints)]
        for node in made:
            node["metadata"]["labels"].update(labels or {})
            node["spec"]["taints"] = taints
            node["status"]["capacity"].update({"cpu": cpu, "memory": memory, "pods": pods, **(capacity or {})})
        apply_all(self._local.server.registry, items_of(made, "add_nodes"))
        return [node["metadata"]["name"] for node in made]

    @_exclusive
    def apply(self, *sources: Source) -> None:
        """Creates or patches objects: dicts, YAML text, files or folders, in any order. All of them, or none."""
        apply_all(self._local.server.registry, manifests_of(sources))

    @_exclusive
    def load(
        self, *sources: Source, replace: bool = False, reschedule: bool = False, allow_extenders: bool = False
    ) -> Object:
        """Imports a dump or an export, as `kubesim import --merge` does. Returns the summary."""
        options = self._local.settings.scheduler
        configured = bool(options.config_file or options.configuration or self._configured)
        mode = Mode.REPLACE if replace else Mode.MERGE
        how = ImportOptions(mode, reschedule, allow_extenders=allow_extenders, keep_configuration=configured)
        summary = import_local(self._local, arguments_of(sources), how).as_json()
        if replace and self._configured:  # It went with the other objects.
            store_configuration(self._local.server.store, self._configured)
        for each in summary["skipped"]:
            each["reason"] = reworded(each["reason"])
        if refused := [each for each in summary["skipped"] if each["refused"]]:
            first = f"{refused[0]['origin']}: {refused[0]['reason']}"
            log.warning("load skipped %s, which its summary lists; %s", counted(len(refused), "object"), first)
        return summary

    @_exclusive
    def get(self, kind: str, name: str, namespace: str = "default") -> Object:
        return self._request("get", kind, name, namespace)

    @_exclusive
    def objects(self, kind: str, namespace: str = "", selector: Selector = "") -> list[Object]:
        strategy = strategy_named(self._local.server.registry.catalog, kind)
        return [deep_copy(strategy.from_storage(record.obj)) for record in self._records(kind, namespace, selector)]

    @_exclusive
    def patch(
        self, kind: str, name: str, changes: Mapping[str, Any], namespace: str = "default", *, subresource: str = ""
    ) -> Object:
        """A JSON merge patch. Returns the object."""
        return self._request("patch", kind, name, namespace, json_copy(changes, "changes"), subresource)

    @_exclusive
    def delete(self, kind: str, name: str, namespace: str = "default") -> None:
        """As `kubectl delete` does: what the object owns goes too, once the cluster settles."""
        self._request("delete", kind, name, namespace, {"propagationPolicy": "Background"})

    @_exclusive
    def pod(self, name: str, namespace: str = "default") -> Pod:
        if record := self._local.server.store.get(PODS.name, (namespace, name)):
            return Pod._of(record.obj)
        raise ApiError.not_found(PODS, name)

    @_exclusive
    def pods(self, namespace: str = "", selector: Selector = "") -> list[Pod]:
        """By namespace and name; of all namespaces unless one is named."""
        return [Pod._of(record.obj) for record in self._records(PODS.kind, namespace, selector)]

    @_exclusive
    def settle(self) -> None:
        """Runs until nothing is left to do but wait for far-off timers. The clock moves as far as that takes."""
        self._local.settle()

    @_exclusive
    def advance(self, duration: Duration) -> None:
        """Moves the clock on by exactly this much, running all that falls due on the way."""
        self._local.advance(seconds_of(duration))

    @_exclusive
    def explain(self, name: str, namespace: str = "default", *, node: str = "", limit: int = 10) -> Explanation:
        """`nodes` holds up to `limit` of the best and of the nearest misses (0 for all), and `node` if one is named."""
        if limit < 0:
            raise UserError(f"limit: {limit} is negative; 0 lists all nodes")
        store, ask = self._local.server.store, partial(self._local.ask, SCHEDULER)
        return Explanation._of(
            json_copy(explanation.explain(store, ask, namespace, name, node=node, limit=limit), name)
        )

    @_exclusive
    def configuration(self) -> Object:
        """The scheduler's, with its defaults filled in."""
        return deep_copy(self._local.ask(SCHEDULER, "configuration"))

    @_exclusive
    def configure(self, configuration: Configuration) -> None:
        """Switches to a KubeSchedulerConfiguration. If it is refused, the old one stays."""
        given = configuration_of(configuration)
        checked = self._local.ask(SCHEDULER, "check-configuration", {"configuration": given})
        store_configuration(self._local.server.store, checked["configuration"])
        self._configured = checked["configuration"]
        warn_of_configuration(checked["warnings"])

    @_exclusive
    def register_plugin(self, plugin: type[Plugin] | FilePath) -> None:
        """Lets a configuration name it. The scheduler restarts, and forgets its earlier attempts."""
        settings = self._local.settings
        self._local.restart(SCHEDULER, replace(settings, scheduler=_with_plugin(settings.scheduler, plugin)))

    @_exclusive
    def export(self, path: FilePath, *, redact: bool = False) -> None:
        write_export(export_chunks(self._local.server, self.configuration(), redact=redact), Path(path))

    @_exclusive
    def fork(self, *, seed: int | None = None) -> "Cluster":
        """An independent copy that shares the unchanged objects. With a `seed`, it breaks ties its own way."""
        copy = Cluster.__new__(Cluster)
        copy._local, copy._serving, copy._configured = self._local.fork(seed), None, self._configured
        return copy

    def serve(self, port: int = 0) -> Served:
        """Serves the Kubernetes API on loopback until `close`. Each write is then acted on at once."""
        from kubesim.simulation.sdk.serving import ServingThread  # aiohttp is slow to import.

        if not 0 <= port < 2**16:
            raise UserError(f"port: {port} is not from 0 to 65535")
        with rewording():
            self._serving = self._serving or ServingThread(self._local, port)
        if port and not self._serving.served.url.endswith(f":{port}"):
            raise UserError(f"the cluster is already served at {self._serving.served.url}; close it first")
        return self._serving.served

    def close(self) -> None:
        """Stops serving. The cluster stays usable."""
        if self._serving:
            self._serving.close()
            self._serving = None

    def _records(self, kind: str, namespace: str, selector: Selector) -> list[Record]:
        if namespace and (not isinstance(namespace, str) or syntax.dns_label(namespace)):
            raise UserError(f"{namespace!r} is not a namespace's name; pass a label selector as `selector=`")
        strategy = strategy_named(self._local.server.registry.catalog, kind)
        selection = Selection(strategy, namespace if strategy.resource.namespaced else "", selector_text(selector))
        return sorted(filter(selection.matches, selection.candidates(self._local.server.store)), key=list_order)

    def _request(self, verb: str, kind: str, name: str, namespace: str, body: Any = None, part: str = "") -> Object:
        registry = self._local.server.registry
        strategy = strategy_named(registry.catalog, kind)
        scope = namespace if strategy.resource.namespaced else ""
        request = Request(verb, strategy, scope, name, body, part, MERGE_PATCH, MANAGER, field_validation="Strict")
        content = registry.handle(request).content
        return deep_copy(strategy.from_storage(content.obj) if isinstance(content, Record) else content)
