"""`up --replay`: plays a recording on a running simulator, by the wall clock."""

import asyncio
import logging
from functools import partial

from kubesim.apiserver.group_commit import when_free
from kubesim.apiserver.hub import Hub
from kubesim.apiserver.server import ApiServer
from kubesim.kube.errors import ApiError, UserError
from kubesim.simulation.caveats import add_caveats
from kubesim.simulation.importing.finishing import finish_live
from kubesim.simulation.importing.importer import Importer
from kubesim.simulation.importing.options import ImportOptions, Mode
from kubesim.simulation.scenarios.recording import Recording, RecordingReader, apply_change, opening_caveats
from kubesim.simulation.settings import SCHEDULER
from kubesim.simulation.sources.files import read_paths

log = logging.getLogger(__name__)

CHANGES_PER_TURN = 200


def read_recording(path: str) -> Recording:
    reader = RecordingReader()
    for item in reader.take_from(read_paths([path])):
        other = "`kubesim run` plays a Scenario" if item.obj["kind"] == "Scenario" else "-f loads objects"
        raise UserError(f"{item.origin}: --replay takes a recording, with lines of time, event and resource; {other}")
    if (recording := reader.finish()) is None:
        raise UserError(f"{path}: the recording is empty")
    return recording


async def open_recording(server: ApiServer, hub: Hub, recording: Recording, configured: bool) -> None:
    importer = Importer(server, ImportOptions(Mode.MERGE, mirror=True, keep_configuration=configured))
    importer.add_all(recording.opening_items())
    await when_free(partial(_note, server, opening_caveats(await finish_live(importer, hub))))


async def replay(server: ApiServer, hub: Hub, recording: Recording, speed: float) -> None:
    """A change that cannot be applied is logged, and the simulator goes on."""
    loop = asyncio.get_running_loop()
    began, profiles, applied = loop.time(), [], CHANGES_PER_TURN
    for change in recording.changes:
        wait = began + (change.time - recording.start) / speed - loop.time()
        if wait > 0 or applied == CHANGES_PER_TURN:
            await asyncio.sleep(max(wait, 0))
            profiles, applied = await _profiles(hub), 0
        applied += 1
        try:
            if caveat := await when_free(partial(apply_change, server, change, profiles)):
                await when_free(partial(_note, server, [caveat]))
        except UserError as error:
            log.warning("passed over %s", error)
    log.warning("the replay has ended; the cluster stays up")


async def _profiles(hub: Hub) -> list[str]:
    try:
        return [each["schedulerName"] for each in (await hub.ask(SCHEDULER, "configuration"))["profiles"]]
    except ApiError:  # The scheduler is restarting, or is the user's own.
        return ["default-scheduler"]


def _note(server: ApiServer, caveats: list[str]) -> None:
    with server.store.transaction():
        add_caveats(server.store, caveats)
