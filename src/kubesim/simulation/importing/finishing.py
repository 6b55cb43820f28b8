"""Has the scheduler check the source's configuration, then commits the import, on either wiring."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import islice

from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import Bulk
from kubesim.apiserver.turns import in_turns
from kubesim.kube.errors import ApiError
from kubesim.kube.objects import Object
from kubesim.simulation.importing.importer import Importer
from kubesim.simulation.importing.options import ImportOptions
from kubesim.simulation.importing.summary import Summary
from kubesim.simulation.local import LocalCluster
from kubesim.simulation.settings import SCHEDULER
from kubesim.simulation.sources.items import CONFIGURATION_KIND, Item

# The upstream simulator's export does not say which of these its configuration is.
_VERSIONS = [f"kubescheduler.config.k8s.io/{version}" for version in ("v1", "v1beta3", "v1beta2")]
ITEMS_PER_READ = 100


def _readings(importer: Importer) -> Iterator[Object]:
    """The ways to read the source's configuration, likeliest first."""
    if not importer.configurations:
        return
    *earlier, (configuration, origin, _) = importer.configurations
    for item in earlier:
        importer.summary.skip(item.origin, "a later one replaces it", kind=CONFIGURATION_KIND)
    if importer.options.keep_configuration:
        importer.summary.skip(origin, "--scheduler-config replaces it", kind=CONFIGURATION_KIND)
        return
    if configuration.get("extenders") and not importer.options.allow_extenders:
        importer.summary.skip(origin, "the extenders in it stay off without --allow-extenders")
        importer.add_caveat("The imported scheduler configuration has extenders, which are off.")
        configuration = {**configuration, "extenders": []}
    for version in [configuration["apiVersion"]] if configuration["apiVersion"] else _VERSIONS:
        yield {**configuration, "apiVersion": version}


def _commit(importer: Importer, accepted: Object | None, refusals: list[ApiError]) -> Bulk:
    if accepted:
        importer.summary.count(CONFIGURATION_KIND, "applied")
    elif refusals:
        importer.summary.skip(importer.configurations[-1].origin, refusals[0].message, kind=CONFIGURATION_KIND)
        importer.add_caveat("The imported scheduler configuration was refused, so the simulator's own is assumed.")
    return importer.as_commit(accepted)


async def read_live(importer: Importer, items: Iterator[Item]) -> None:
    """Reads in a thread, because a file may take any time to yield its next item."""
    while batch := await asyncio.to_thread(list[Item], islice(items, ITEMS_PER_READ)):
        await in_turns(importer.adding(batch))


async def finish_live(importer: Importer, hub: Hub) -> Summary:
    """Returns once the components have read the new state."""
    accepted, refusals = None, []
    for reading in _readings(importer):
        try:
            accepted = (await hub.ask(SCHEDULER, "check-configuration", {"configuration": reading}))["configuration"]
            break
        except ApiError as error:
            refusals.append(error)
    await hub.write_in_bulk(_commit(importer, accepted, refusals))
    return importer.summary


def import_local(cluster: LocalCluster, items: Iterable[Item], options: ImportOptions) -> Summary:
    """The virtual clock moves up to the newest object, so that nothing in the cluster lies in the future."""
    importer = Importer(cluster.server, options)
    importer.add_all(items)
    accepted, refusals = None, []
    for reading in _readings(importer):
        try:
            accepted = cluster.ask(SCHEDULER, "check-configuration", {"configuration": reading})["configuration"]
            break
        except ApiError as error:
            refusals.append(error)
    cluster.clock.jump_to(importer.newest_time)
    cluster.server.write_at_once(_commit(importer, accepted, refusals))
    _ = cluster.clients  # The controllers must know what was there, to tell a later deletion from a gap in the dump.
    return importer.summary
