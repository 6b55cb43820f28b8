"""How a pod's requests add up, and what NodeResourcesFit and BalancedAllocation make of them."""

from tools.conformance.scheduling.cluster import Json
from tools.conformance.scheduling.families.base import Case, container, make, set_allocatable

GPU = "example.com/gpu"
FPGA = "vendor.example/fpga"
CPU_AMOUNTS = ["100m", "250m", "0.3", ".5", "750m", "1", "1e0", "1500m", "0.0001", "1234567u", "0", "+1"]
MEMORY_AMOUNTS = ["128Mi", "0.5Gi", "1e9", "500M", "1G", "129e6", "1048576Ki", "1.5Gi", "2Gi", "300000k", "0", "1E3"]
OVERHEADS = {
    "sandbox": {"cpu": "250m", "memory": "120Mi"},
    "microvm": {"cpu": "1", "memory": "1Gi"},
    "memory-only": {"memory": "700Mi"},
}


def equip_nodes(case: Case) -> None:
    for node in case.nodes:
        for resource, probability, amounts in (
            (GPU, 0.6, ("0", "1", "2", "4", "8")),
            (FPGA, 0.3, ("1", "2")),
            ("hugepages-2Mi", 0.5, ("256Mi", "1Gi")),
            ("ephemeral-storage", 0.85, ("10Gi", "20G", "100Gi")),
        ):
            if case.chance(probability):
                set_allocatable(node, resource, case.pick(*amounts))


def random_container(case: Case, name: str) -> Json:
    amounts = {
        resource: case.pick(*options)
        for resource, options in (("cpu", CPU_AMOUNTS), ("memory", MEMORY_AMOUNTS))
        if case.chance(0.8)
    }
    result = container(name)
    if amounts and case.chance(0.2):
        result["resources"] = {"limits": amounts}
    elif amounts:
        result["resources"] = {
            "requests": amounts,
            **({"limits": {"cpu": "3", "memory": "3Gi"}} if case.chance(0.2) else {}),
        }
    return result


def set_amount(target: Json, field: str, resource: str, amount: str) -> None:
    target.setdefault("resources", {}).setdefault(field, {})[resource] = amount


def add_init_containers(case: Case, spec: Json) -> None:
    spec["initContainers"] = [random_container(case, f"init-{number}") for number in case.times(1, 3)]
    for init in spec["initContainers"]:
        if case.chance(0.45):
            init["restartPolicy"] = "Always"
        elif case.chance(0.4):
            init["resources"] = {"requests": {"cpu": case.pick("2", "3"), "memory": case.pick("1Gi", "5Gi")}}


def add_overhead(case: Case, spec: Json) -> None:
    name = spec["runtimeClassName"] = case.pick(*OVERHEADS)
    case.add(make("RuntimeClass", name, handler=name, overhead={"podFixed": OVERHEADS[name]}))


def add_special_resources(case: Case, spec: Json) -> None:
    target = case.pick(*spec["containers"], *spec.get("initContainers", []))
    for resource in case.some([GPU, GPU, FPGA, "hugepages-2Mi", "ephemeral-storage"], 1, 2):
        if resource == "ephemeral-storage":
            set_amount(target, "requests", resource, case.pick("1Gi", "8Gi", "20G", "20Gi"))
        elif resource == "hugepages-2Mi":
            set_amount(target, "limits", resource, case.pick("128Mi", "256Mi", "512Mi"))
            set_amount(target, "limits", "memory", "5Gi")
            set_amount(target, "requests", "memory", "256Mi")
        else:
            set_amount(target, "limits", resource, case.pick("1", "1", "2", "4"))


def use_pod_level_resources(case: Case, spec: Json) -> None:
    spec["containers"] = [
        container(f"c{number}", **case.pick({}, {"cpu": "100m"}, {"cpu": "200m", "memory": "128Mi"}))
        for number in case.times(1, 2)
    ]
    amounts = dict(
        case.some([("cpu", case.pick("500m", "2", "3500m")), ("memory", case.pick("1Gi", "3Gi", "6Gi"))], 1, 2)
    )
    spec["resources"] = case.pick(
        {"requests": amounts},
        {"requests": amounts},
        {"limits": amounts},
        {"requests": amounts, "limits": {"cpu": "4", "memory": "8Gi"}},
    )


def shape_requests(case: Case, pod: Json) -> None:
    spec, style = pod["spec"], case.rng.random()
    if style < 0.1:
        spec["containers"] = [container(f"c{number}") for number in case.times(1, 3)]
    elif style < 0.25:
        use_pod_level_resources(case, spec)
    else:
        spec["containers"] = [random_container(case, f"c{number}") for number in case.times(1, 2)]
        if case.chance(0.4):
            add_init_containers(case, spec)
        if case.chance(0.35):
            add_special_resources(case, spec)
    if case.chance(0.2):
        add_overhead(case, spec)


def make_large(case: Case, pod: Json) -> None:
    """Ask for all of some node's CPU or memory: an exact fit if that node is empty, too much on smaller ones."""
    allocatable = case.pick(*case.nodes)["status"]["allocatable"]
    amounts = dict(case.some([(resource, allocatable[resource]) for resource in ("cpu", "memory")], 1, 2))
    pod["spec"].pop("resources", None)
    pod["spec"]["containers"] = [container(**amounts)]


def build(case: Case) -> None:
    case.add_nodes(3, 8)
    equip_nodes(case)
    for node in case.nodes:
        if case.chance(0.25):
            set_allocatable(node, "pods", case.pick("1", "2", "3"))
    for pod in case.add_pods(len(case.nodes), 2 * len(case.nodes)):
        shape_requests(case, pod)
        case.vary_lifecycle(pod, 0.2)
    for probe in case.new_probes():
        shape_requests(case, probe)
        if case.chance(0.25):
            make_large(case, probe)
