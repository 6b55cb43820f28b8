"""Fills a new cluster with what `up` was asked for."""

from itertools import chain

from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import ApiServer
from kubesim.simulation.demo import demo_objects
from kubesim.simulation.importing.finishing import finish_live, read_live
from kubesim.simulation.importing.importer import Importer
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.importing.summary import Summary
from kubesim.simulation.launch import Contents
from kubesim.simulation.nodes import make_nodes
from kubesim.simulation.settings import Settings
from kubesim.simulation.sources.files import read_paths
from kubesim.simulation.sources.items import Item


async def populate(server: ApiServer, hub: Hub, settings: Settings, contents: Contents) -> Summary:
    configured = settings.scheduler.config_file is not None
    options = ImportOptions(Mode.MERGE, allow_extenders=contents.allow_extenders, keep_configuration=configured)
    importer = Importer(server, options)
    nodes = (Item(node, "--nodes") for node in make_nodes(contents.nodes))
    demo = (Item(obj, "--demo") for obj in (demo_objects() if contents.demo else ()))
    await read_live(importer, chain(nodes, demo, read_paths(contents.paths)))
    return await finish_live(importer, hub)
