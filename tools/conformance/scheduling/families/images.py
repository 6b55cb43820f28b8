"""ImageLocality: sizes around its thresholds, spread over nodes, and spellings of image names."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import Case, container

DIGEST = "registry.example/model@sha256:" + "ab" * 32
# names a node reports -> size in MiB. An image has one size everywhere, so node order cannot matter.
IMAGES = {
    ("tiny:latest",): 12,
    ("docker.io/library/nginx:1.27",): 190,
    ("cache:latest",): 420,
    ("untagged",): 800,
    ("registry.example:5000/tools:latest",): 950,
    ("registry.example/model:v3", DIGEST): 2600,
    ("database:16", "database:latest"): 1400,
}
SPELLINGS = [
    "tiny",
    "nginx:1.27",
    "docker.io/library/nginx:1.27",
    "cache",
    "cache:latest",
    "untagged",
    DIGEST,
    "registry.example:5000/tools",
    "registry.example/model:v3",
    "database",
    "database:16",
    "database:15",
]


def stock_nodes(case: Case) -> None:
    for names, mebibytes in IMAGES.items():
        share = case.pick(0.25, 0.5, 0.85)
        for node in case.nodes:
            if case.chance(share):
                node["status"].setdefault("images", []).append(
                    {"names": list(names), "sizeBytes": mebibytes * 2**20 + 4321}
                )


def choose_images(case: Case, pod: Json) -> None:
    for each in pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
        each["image"] = case.pick(*SPELLINGS)


def build(case: Case) -> None:
    case.add_nodes(3, 9)
    stock_nodes(case)
    case.add_pods(0, 3)
    if case.chance(0.5):
        case.nodes[0]["spec"] = {"unschedulable": True}
    for probe in case.new_probes():
        probe["spec"]["containers"] += [container(f"extra-{number}") for number in case.times(0, 2)]
        if case.chance(0.4):
            probe["spec"]["initContainers"] = [container("init")]
        choose_images(case, probe)
