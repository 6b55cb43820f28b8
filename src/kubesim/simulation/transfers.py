"""The commands' side of moving state: import, sync, export and record."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import orjson

from kubesim.kube.clock import micro_timestamp
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.simulation.importing.options import ImportOptions
from kubesim.simulation.remote import CHUNK_BYTES, Remote
from kubesim.simulation.sources.cluster import ClusterReader
from kubesim.simulation.sources.following import Event, Follower
from kubesim.simulation.sources.items import NOTE_KIND, Item

IMPORT_SECONDS = 3600


def _lines(items: Iterable[Item]) -> Iterator[bytes]:
    chunk = bytearray()
    for item in items:
        try:
            chunk += orjson.dumps(tuple(item), option=orjson.OPT_APPEND_NEWLINE)
        except orjson.JSONEncodeError as error:
            cause = "it holds bytes that are not UTF-8 text" if "UTF-8" in str(error) else error
            raise UserError(f"{item.origin}: {cause}") from None
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk) + b"null\n"


def send_import(remote: Remote, items: Iterable[Item], options: ImportOptions) -> Object:
    """The summary. If reading the items fails, nothing is imported."""
    query = {
        "mode": options.mode.value,
        "reschedule": options.reschedule,
        "mirror": options.mirror,
        "runCronJobs": options.run_cronjobs,
        "allowExtenders": options.allow_extenders,
    }
    summary: Object = remote.request("POST", "/kubesim/v1/import", _lines(items), query=query, timeout=IMPORT_SECONDS)
    return summary


def keep_in_sync(remote: Remote, follower: Follower) -> None:
    """Runs until interrupted, or until the simulator stops answering."""
    follower.start()
    while True:
        lines = (orjson.dumps(tuple(event), option=orjson.OPT_APPEND_NEWLINE) for event in follower.take())
        remote.request("POST", "/kubesim/v1/mirror", iter([b"".join(lines)]))


def record(reader: ClusterReader, path: Path, seconds: float | None, warn: Callable[[str], None]) -> None:
    """Starts with an Add for all that exists. Each line is written whole, so the file is good whenever this ends."""
    if path.is_file() and path.stat().st_size:
        raise UserError(f"--path: {path} exists, and a recording cannot be made again; name a new file")

    def line(event: Event) -> bytes:
        content = {"time": micro_timestamp(time.time()), "event": event.type, "resource": event.obj}
        return orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE)

    follower = Follower(reader)
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            for obj, origin, _ in follower.remembering(reader.items()):
                if obj["kind"] != NOTE_KIND:
                    file.write(line(Event("Add", obj)))
                elif "skipped" in obj:
                    warn(f"{origin} are not recorded: {obj['skipped']}")
            follower.start()
            end = None if seconds is None else time.monotonic() + seconds
            while end is None or time.monotonic() < end:
                file.flush()
                file.writelines(map(line, follower.take(None if end is None else max(end - time.monotonic(), 0))))
    except OSError as error:
        raise UserError(f"--path: cannot write {path}: {error.strerror}") from None
