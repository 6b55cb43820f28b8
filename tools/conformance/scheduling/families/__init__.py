"""Case families: each function fills a `Case` with objects and probe pods."""

from collections.abc import Callable

from tools.conformance.scheduling.families import (
    config,
    contention,
    images,
    interpod,
    mixed,
    node_affinity,
    ports,
    preemption,
    resources,
    spread,
    storage,
    taints,
    volumes,
)
from tools.conformance.scheduling.families.base import Case

# family -> (builder, number of cases at scale 1)
FAMILIES: dict[str, tuple[Callable[[Case], None], int]] = {
    "resources": (resources.build, 18),
    "taints": (taints.build, 8),
    "node-affinity": (node_affinity.build, 10),
    "ports": (ports.build, 6),
    "images": (images.build, 5),
    "spread": (spread.build, 19),
    "interpod": (interpod.build, 18),
    "volumes": (volumes.build, 14),
    "gates": (mixed.build_gated, 2),
    "preemption": (preemption.build, 104),
    "config": (config.build, 30),
    "mixed": (mixed.build, 12),
    "storage": (storage.build, 10),
    "contention": (contention.build, 48),
}
