"""Reads the openb trace, and draws a workload from it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from gpu_sharing import WHOLE

from kubesim import UserError

NODE_FILE = "openb_node_list_gpu_node.csv"
POD_FILE = "openb_pod_list_default.csv"
TYPICAL_PERCENT = 95


class Size(NamedTuple):
    """What a node offers, or a pod requests."""

    cpu_milli: int
    memory_mib: int
    gpu_milli: int


def _rows(path: Path, *columns: str) -> Iterator[tuple[str, list[int]]]:
    """Each line's place, and its numbers in these columns."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text.count))
    lines = ([cell.strip() for cell in line] for line in reader if "".join(line).strip())
    try:
        header = [cell.lower() for cell in next(lines, [])]
        if missing := [column for column in columns if column not in header]:
            raise UserError(f"{path}: the first line names no column {missing[0]}")
        for line in lines:
            place, row = f"{path}:{reader.line_num}", dict(zip(header, line, strict=False))
            if row.get("gpu_spec"):
                raise UserError(f"{place}: gpu_spec: this example does not model GPU types")
            for column in columns:
                if not row.get(column, "").isdecimal():
                    raise UserError(f"{place}: {column}: expected a whole number, found {row.get(column, '')!r}")
            yield place, [int(row[column]) for column in columns]
    except csv.Error as error:
        raise UserError(f"{path}:{reader.line_num}: {error}") from None


def read_trace(folder: Path) -> tuple[list[Size], list[Size]]:
    """The nodes and the pods."""
    rows = _rows(folder / NODE_FILE, "cpu_milli", "memory_mib", "gpu")
    nodes, pods = [Size(cpu, memory, gpus * WHOLE) for _, (cpu, memory, gpus) in rows], []
    for place, (cpu, memory, gpus, part) in _rows(folder / POD_FILE, "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"):
        if part > WHOLE or (gpus > 1 and part != WHOLE):
            raise UserError(f"{place}: gpu_milli: a pod takes part of one GPU, or whole GPUs")
        pods.append(Size(cpu, memory, gpus * part))
    for file, sizes in ((NODE_FILE, nodes), (POD_FILE, pods)):
        if not any(each.gpu_milli for each in sizes):
            raise UserError(f"{folder / file}: no line has a GPU")
    return nodes, pods


def workload(pods: list[Size], gpu_milli: float, random: Random) -> list[Size]:
    """The pods shuffled, then copies drawn at random, up to the one that would take the requests past `gpu_milli`."""
    shuffled = random.sample(pods, len(pods))
    arrivals: list[Size] = []
    while True:
        pod = shuffled.pop() if shuffled else random.choice(pods)
        if (gpu_milli := gpu_milli - pod.gpu_milli) < 0:
            return arrivals
        arrivals.append(pod)


def typical_pods(pods: list[Size]) -> list[dict[str, int]]:
    """The commonest pairs of CPU and GPU requests, until they cover TYPICAL_PERCENT of the pods."""
    typical, covered = [], 0
    for (cpu, gpu), count in Counter((pod.cpu_milli, pod.gpu_milli) for pod in pods).most_common():
        if covered * 100 < TYPICAL_PERCENT * len(pods):
            typical.append({"cpuMilli": cpu, "gpuMilli": gpu, "count": count})
            covered += count
    return typical
