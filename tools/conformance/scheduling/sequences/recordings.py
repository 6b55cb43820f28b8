"""Recorded sequences on disk: compressed JSON, which `xzcat` shows."""

import json
import lzma
from pathlib import Path

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.generate import compact

FOLDER = Path(__file__).resolve().parent / "recorded"


def recordings_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json.xz"))


def read_recording(path: Path) -> Json:
    return json.loads(lzma.decompress(path.read_bytes()))


def write_recording(folder: Path, sequence: Json) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{sequence['name']}-seed-{sequence['seed']}.json.xz"
    path.write_bytes(lzma.compress(compact(sequence).encode()))
    return path
