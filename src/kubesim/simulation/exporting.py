"""The cluster as one JSON document, which is also the upstream simulator's export with further keys."""

import gzip
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

import orjson

from kubesim.apiserver.record import Record
from kubesim.apiserver.server import ApiServer
from kubesim.kube.errors import UserError
from kubesim.kube.objects import Object
from kubesim.kube.resources import CONFIG_MAPS, SECRETS
from kubesim.simulation.caveats import caveats_of
from kubesim.simulation.sources.documents import EXPORT_HEADER, UPSTREAM_KEYS
from kubesim.simulation.sources.items import EXPORT_FORMAT

RECORDS_PER_CHUNK = 50
# Annotations in which kubectl, kapp, Rancher, Banzai Cloud's operators and the like keep a copy of the whole object.
_COPIES = ("/last-applied-configuration", "/last-applied", "/applied", "/original")
REDACTED = "redacted"


def _redacted(value: Any, parent: str = "") -> Any:
    """Goes by field names, so that it also finds the templates inside revisions and custom resources."""
    if isinstance(value, list):
        return [_redacted(item, parent) for item in value]
    if not isinstance(value, dict):
        return value
    result: Object = {}
    for key, item in value.items():
        if key == "command" and parent == "exec":
            result[key] = [REDACTED]  # A probe must have one.
        elif key == "value" and parent == "httpHeaders":
            result[key] = REDACTED
        elif not (
            key == "keyData"
            or (parent == "annotations" and key.endswith(_COPIES))
            or (key == "value" and parent == "env")
            or (key in ("args", "command") and isinstance(item, list))
            or (key in ("data", "binaryData") and value.get("kind") == CONFIG_MAPS.kind)
        ):
            result[key] = _redacted(item, key)
    return result


def export_chunks(server: ApiServer, configuration: Object | None, *, redact: bool = False) -> Iterator[bytes]:
    """Of the state at the moment of this call, however slowly the chunks are taken."""
    store = server.store
    upstream = {resource.name: key for key, resource in UPSTREAM_KEYS.items()}
    served = dict.fromkeys(strategy.storage for strategy in server.registry.catalog)
    further = [
        name
        for name in served
        if name not in upstream and store.records(name) and not (redact and name == SECRETS.name)
    ]
    sections = [(upstream.get(name, name), list(store.records(name))) for name in (*upstream, *further)]
    header: Object = {EXPORT_HEADER: {"formatVersion": EXPORT_FORMAT, "caveats": caveats_of(store)}}
    header["schedulerConfig"] = _redacted(configuration) if redact else configuration

    def text(record: Record) -> bytes:
        return orjson.dumps(_redacted(record.obj)) if redact else record.json

    def chunks() -> Iterator[bytes]:
        yield orjson.dumps(header)[:-1]
        for key, records in sections:
            yield b",\n%b:[" % orjson.dumps(key)
            for start in range(0, len(records), RECORDS_PER_CHUNK):
                yield (b",\n" if start else b"\n") + b",\n".join(map(text, records[start : start + RECORDS_PER_CHUNK]))
            yield b"]"
        yield b"}\n"

    return chunks()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and only its owner can read it."""
    if path.exists() and not path.is_file():  # /dev/stdout, or a pipe
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def write_export(chunks: Iterable[bytes], path: Path) -> None:
    """Compressed if the name ends in .gz."""
    try:
        with _replacing(path) as file:
            packer = gzip.GzipFile("", "wb", 3, file, mtime=0) if path.suffix == ".gz" else nullcontext(file)
            with packer as target:
                target.writelines(chunks)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
