"""Volumes. Binding outlives a probe, so each probe has storage classes, volumes and claims of its own."""

from tools.conformance.scheduling.cluster import CSI_DRIVER, Json
from tools.conformance.scheduling.families.base import (
    HOSTNAME,
    ZONE,
    ZONES,
    Case,
    expression,
    labels_of,
    leave_terminating,
    make,
    name_of,
)

NO_PROVISIONER = "kubernetes.io/no-provisioner"
LEGACY_ZONE = "failure-domain.beta.kubernetes.io/zone"


def add_class(case: Case, provisioner: str, mode: str = "WaitForFirstConsumer") -> Json:
    name = f"class-{len(case.of_kind('StorageClass')) + 1}"
    return case.add(make("StorageClass", name, provisioner=provisioner, volumeBindingMode=mode))


def add_volume(case: Case, storage_class: str, size: str = "10Gi", access: str = "ReadWriteOnce") -> Json:
    name = f"volume-{len(case.of_kind('PersistentVolume')) + 1}"
    return case.add(
        make(
            "PersistentVolume",
            name,
            spec={
                "storageClassName": storage_class,
                "capacity": {"storage": size},
                "accessModes": [access],
                "csi": {"driver": CSI_DRIVER, "volumeHandle": name},
            },
        )
    )


def add_claim(case: Case, prefix: str, storage_class: str, size: str = "5Gi", access: str = "ReadWriteOnce") -> Json:
    return case.add(
        make(
            "PersistentVolumeClaim",
            f"{prefix}-{len(case.of_kind('PersistentVolumeClaim')) + 1}",
            spec={
                "storageClassName": storage_class,
                "accessModes": [access],
                "resources": {"requests": {"storage": size}},
            },
        )
    )


def add_bound_pair(case: Case, access: str = "ReadWriteOnce") -> tuple[Json, Json]:
    volume, claim = add_volume(case, "", access=access), add_claim(case, "bound", "", access=access)
    claim["spec"]["volumeName"] = name_of(volume)
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return volume, claim


def mount(pod: Json, source: Json) -> None:
    volumes = pod["spec"].setdefault("volumes", [])
    volumes.append({"name": f"v{len(volumes)}", **source})


def mount_claim(pod: Json, name: str) -> None:
    mount(pod, {"persistentVolumeClaim": {"claimName": name}})


def pin(case: Case, volume: Json) -> None:
    terms = [
        {
            "matchExpressions": [
                case.pick(
                    expression(ZONE, "In", case.some([*ZONES, "zone-z"], 1, 2)),
                    expression(ZONE, "NotIn", case.some(ZONES, 1, 1)),
                    expression(HOSTNAME, "In", case.some([name_of(node) for node in case.nodes], 1, 2)),
                )
            ]
        }
        for _ in case.times(1, 2)
    ]
    volume["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}


def use_pinned_volumes(case: Case, probe: Json) -> None:
    for _ in case.times(1, 2):
        volume, claim = add_bound_pair(case)
        pin(case, volume)
        mount_claim(probe, name_of(claim))


def use_zone_labelled_volume(case: Case, probe: Json) -> None:
    volume, claim = add_bound_pair(case)
    zones = case.some([*ZONES, "zone-z"], 1, 2) if case.chance(0.7) else ["zone-z"]
    labels_of(volume)[case.pick(ZONE, ZONE, LEGACY_ZONE)] = "__".join(zones)
    mount_claim(probe, name_of(claim))


def use_local_volume(case: Case, probe: Json) -> None:
    volume, claim = add_bound_pair(case)
    del volume["spec"]["csi"]
    term = {"matchExpressions": [expression(HOSTNAME, "In", [case.pick(*map(name_of, case.nodes), "node-absent")])]}
    volume["spec"].update(local={"path": "/mnt/disk"}, nodeAffinity={"required": {"nodeSelectorTerms": [term]}})
    mount_claim(probe, name_of(claim))


def use_static_pool(case: Case, probe: Json) -> None:
    """Volume sizes differ, so that the smallest match for a claim is never a tie."""
    storage_class = name_of(add_class(case, NO_PROVISIONER))
    for size in case.some(["2Gi", "5Gi", "6G", "10Gi", "50Gi"], 2, 4):
        volume = add_volume(case, storage_class, size, case.pick(*["ReadWriteOnce"] * 5, "ReadOnlyMany"))
        labels_of(volume)["speed"] = case.pick("fast", "slow")
        pin(case, volume)
        if case.chance(0.1):
            volume["spec"]["volumeMode"] = "Block"
    for size in case.some(["1Gi", "5Gi", "8Gi"], 1, 2):
        claim = add_claim(case, "waiting", storage_class, size)
        if case.chance(0.25):
            claim["spec"]["selector"] = {"matchLabels": {"speed": "fast"}}
        mount_claim(probe, name_of(claim))


def use_provisioning(case: Case, probe: Json) -> None:
    storage_class = add_class(case, CSI_DRIVER)
    if case.chance(0.85):
        zones = case.some([*ZONES, "zone-z"], 1, 2)
        storage_class["allowedTopologies"] = [{"matchLabelExpressions": [{"key": ZONE, "values": zones}]}]
    mount_claim(probe, name_of(add_claim(case, "dynamic", name_of(storage_class))))


def use_unusable_claim(case: Case, probe: Json) -> None:
    problem = case.pick("missing", "immediate", "no class", "terminating")
    if problem == "missing":
        mount_claim(probe, "absent")
    elif problem == "terminating":
        _, claim = add_bound_pair(case)
        leave_terminating(claim)
        mount_claim(probe, name_of(claim))
    else:
        storage_class = name_of(add_class(case, NO_PROVISIONER, "Immediate")) if problem == "immediate" else "absent"
        mount_claim(probe, name_of(add_claim(case, "unbound", storage_class)))


def use_single_pod_claim(case: Case, probe: Json) -> None:
    _, claim = add_bound_pair(case, "ReadWriteOncePod")
    if case.chance(0.75):
        user = case.add_pod()
        mount_claim(user, name_of(claim))
        case.vary_lifecycle(user, 0.35)
    mount_claim(probe, name_of(claim))


def use_inline_disk(case: Case, probe: Json) -> None:
    disk = {"targetPortal": "192.0.2.1:3260", "iqn": f"iqn.2001-04.com.example:{name_of(probe)}", "lun": 0}
    for pod in [probe, *(case.add_pod(node) for node in case.some(case.nodes, case.pick(2, 7), 7))]:
        mount(pod, {"iscsi": {**disk, "readOnly": case.chance(0.3)}})


def limit_attachments(case: Case) -> list[str]:
    """Give nodes an attachment limit and use part of it; returns the claims now in use."""
    claims = []
    for node in case.nodes:
        if case.chance(0.92):
            driver = {"name": CSI_DRIVER, "nodeID": name_of(node), "allocatable": {"count": case.pick(1, 2, 2, 3)}}
            case.add(make("CSINode", name_of(node), spec={"drivers": [driver]}))
        pod = case.add_pod(node)
        for _ in case.times(0, 2):
            claims.append(name_of(add_bound_pair(case)[1]))
            mount_claim(pod, claims[-1])
    return claims


def build_limits(case: Case) -> None:
    case.add_nodes(3, 5)
    in_use = limit_attachments(case)
    spare = [name_of(add_bound_pair(case)[1]) for _ in range(3)]
    for probe in case.new_probes():
        for name in case.some(in_use, 0, 1) + case.some(spare, 0, 3):
            mount_claim(probe, name)
        if case.chance(0.12):
            use_provisioning(case, probe)


def build(case: Case) -> None:
    if case.index % 5 == 4:
        build_limits(case)
        return
    case.add_nodes(3, 7)
    case.vary_topology()
    uses = [
        use_pinned_volumes,
        use_zone_labelled_volume,
        use_static_pool,
        use_provisioning,
        use_unusable_claim,
        use_single_pod_claim,
        case.pick(use_local_volume, use_inline_disk),
        case.pick(use_static_pool, use_pinned_volumes, use_zone_labelled_volume),
    ]
    for probe, use in zip(case.new_probes(len(uses)), uses, strict=False):
        use(case, probe)
        if case.chance(0.2):
            probe["spec"]["nodeSelector"] = {ZONE: case.pick(*ZONES[:2])}
