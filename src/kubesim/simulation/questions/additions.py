"""Turns the manifests that a question is about into those to apply."""

from collections.abc import Iterable, Iterator
from itertools import islice

from kubesim.apiserver.record import Record
from kubesim.apiserver.registry import Registry
from kubesim.apiserver.server import ApiServer
from kubesim.kube import resources, writes
from kubesim.kube.clock import VirtualClock
from kubesim.kube.errors import ApiError, UserError
from kubesim.kube.objects import Object, dig
from kubesim.kube.resources import CRDS, CRON_JOBS, JOBS
from kubesim.simulation.importing.manifests import apply_all
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.sources.items import NOTE_KIND, Item

MOST_SKIPS_NAMED = 10
_AUTOSCALER = "HorizontalPodAutoscaler"
REPLICATED = {
    each.kind: each
    for each in (
        resources.DEPLOYMENTS,
        resources.REPLICA_SETS,
        resources.REPLICATION_CONTROLLERS,
        resources.STATEFUL_SETS,
        resources.DAEMON_SETS,
    )
}


def objects_among(given: Iterable[Item]) -> tuple[list[Item], list[str]]:
    """Also a caveat for each file of a folder that was passed over, which may be a manifest with a slip in it."""
    items = list(given)
    skipped = (item for item in items if item.obj["kind"] == NOTE_KIND and "skipped" in item.obj)
    caveats = [f"{origin} was skipped: {obj['skipped']}." for obj, origin, _ in islice(skipped, MOST_SKIPS_NAMED)]
    if more := sum(1 for _ in skipped):
        caveats.append(f"So were {more:,} more.")
    return [item for item in items if item.obj["kind"] != NOTE_KIND], caveats


def check_spelling(item: Item) -> None:
    """For an object that is only copied from, where a misspelt field would go unseen. One from a cluster has none."""
    metadata = item.obj.get("metadata") or {}
    if isinstance(metadata, dict) and not metadata.get("uid"):
        scratch = ApiServer(VirtualClock(), "spelling").registry
        try:
            apply_all(scratch, [Item({**item.obj, "metadata": metadata}, item.origin)])
        except ApiError as error:
            if error.code == 400:
                raise


def prepare(registry: Registry, items: list[Item]) -> tuple[list[Item], list[str]]:
    """Also the caveats. A custom resource whose definition is nowhere to be found is left out."""
    builtin_groups = {each.resource.group for each in registry.catalog if each.is_builtin}
    defined = [dig(item.obj, "spec", "names", "kind") for item in items if item.obj["kind"] == CRDS.kind]
    manifests, custom_kinds = list[Item](), set[str]()
    for item in items:
        api_version, kind = item.obj["apiVersion"], item.obj["kind"]
        if "." in (group := api_version.rpartition("/")[0]) and group not in builtin_groups:
            custom_kinds.add(kind)
            if kind not in defined and not registry.catalog.for_kind(api_version, kind):
                continue
        manifests += [item, *_one_run(item)]
    if items and not manifests:
        raise UserError(f"{items[0].origin}: no kind {items[0].obj['kind']} is served, so there is nothing to try")
    caveats = list(_caveats([item.obj for item in items]))
    if custom_kinds:
        caveats.append(f"No operator runs here, so any pods of {', '.join(sorted(custom_kinds))} are not counted.")
    return manifests, caveats


def apply(cluster: LocalCluster, manifests: list[Item]) -> list[Record]:
    """Quotas go first, since one binds only once its controller has written its status."""
    if quotas := [item for item in manifests if item.obj["kind"] == resources.RESOURCE_QUOTAS.kind]:
        apply_all(cluster.server.registry, quotas)
        cluster.settle()
    applied = apply_all(cluster.server.registry, manifests)
    return [*applied, *_raise_to_min_replicas(cluster.server.registry, applied)]


def _raise_to_min_replicas(registry: Registry, applied: list[Record]) -> Iterator[Record]:
    """As an autoscaler does whatever the load; a chart with one leaves `replicas` out. Yields further targets."""
    strategy, ours = registry.catalog.for_kind("autoscaling/v2", _AUTOSCALER), {(r.obj["kind"], r.key) for r in applied}
    for autoscaler in list(registry.store.records(strategy.storage)) if strategy else ():
        spec = autoscaler.obj["spec"]
        kind, key = spec["scaleTargetRef"]["kind"], (autoscaler.key[0], spec["scaleTargetRef"]["name"])
        target = registry.store.get(REPLICATED[kind].name, key) if kind in REPLICATED else None
        is_concerned = (kind, key) in ours or (_AUTOSCALER, autoscaler.key) in ours
        if target and is_concerned and 0 < target.obj["spec"].get("replicas", 0) < (least := spec["minReplicas"]):
            registry.perform(writes.patch(REPLICATED[kind], target.obj, {"spec": {"replicas": least}}))
            if (kind, key) not in ours:
                yield target


def _caveats(objects: list[Object]) -> Iterator[str]:
    kinds = {obj["kind"] for obj in objects}
    if CRON_JOBS.kind in kinds:
        yield "Each CronJob was tried as one run of its Job."
    if kinds & {CRON_JOBS.kind, JOBS.kind}:
        yield "A Job was tried with all its parallel pods at once. With less room it may still finish, more slowly."
    if _AUTOSCALER in kinds:
        yield "No autoscaler runs here, so a workload has the replicas that it states, or minReplicas if that is more."


def _one_run(item: Item) -> Iterator[Item]:
    if item.obj["kind"] == CRON_JOBS.kind and isinstance(metadata := item.obj.get("metadata"), dict):
        identity = {"name": f"{metadata.get('name')}-trial", "namespace": metadata.get("namespace")}
        spec = dig(item.obj, "spec", "jobTemplate", "spec")
        yield Item({"apiVersion": JOBS.api_version, "kind": JOBS.kind, "metadata": identity, "spec": spec}, item.origin)
