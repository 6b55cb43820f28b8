"""The rarer rules of storage: reported capacity, lingering attachments, in-tree disks and crowded pools."""

from tools.conformance.scheduling.cluster import CSI_DRIVER, Json
from tools.conformance.scheduling.families import volumes
from tools.conformance.scheduling.families.base import HOSTNAME, ZONE, ZONES, Case, labels_of, make, name_of
from tools.conformance.scheduling.families.volumes import (
    NO_PROVISIONER,
    add_bound_pair,
    add_claim,
    add_class,
    add_volume,
    mount,
    mount_claim,
    pin,
)

REGION = "topology.kubernetes.io/region"
LEGACY_REGION = "failure-domain.beta.kubernetes.io/region"
EBS_DRIVER = "ebs.csi.aws.com"


def use_reported_capacity(case: Case, probe: Json) -> None:
    volumes.use_provisioning(case, probe)
    storage_class = name_of(case.of_kind("StorageClass")[-1])
    for _ in case.times(0, 4):
        report = make("CSIStorageCapacity", f"report-{len(case.objects)}", storageClassName=storage_class)
        for field, probability in (("capacity", 0.9), ("maximumVolumeSize", 0.3)):
            if case.chance(probability):
                report[field] = case.pick("1Gi", "5G", "5Gi", "100Gi")
        if case.chance(0.9):
            place = case.pick({ZONE: case.pick(*ZONES)}, {HOSTNAME: name_of(case.pick(*case.nodes))}, {})
            report["nodeTopology"] = {"matchLabels": place}
        case.add(report)
    if case.chance(0.3):
        pin(case, add_volume(case, storage_class))
    if case.chance(0.3):
        volumes.use_pinned_volumes(case, probe)


def use_crowded_pool(case: Case, probe: Json) -> None:
    """Several claims compete for volumes that overlap in reach."""
    storage_class = name_of(add_class(case, NO_PROVISIONER))
    for size in case.some(range(1, 12), 4, 8):
        volume = add_volume(case, storage_class, f"{size}Gi")
        if case.chance(0.8):
            pin(case, volume)
    for size in case.some(range(1, 7), 2, 3):
        mount_claim(probe, name_of(add_claim(case, "waiting", storage_class, f"{size}Gi")))


def use_region_labels(case: Case, probe: Json) -> None:
    volume, claim = add_bound_pair(case)
    labels_of(volume)[case.pick(REGION, LEGACY_REGION)] = case.pick("east", "west", "east__west", "east____west")
    if case.chance(0.4):
        labels_of(volume)[ZONE] = case.pick(*ZONES)
    mount_claim(probe, name_of(claim))


def use_cloud_disk(case: Case, probe: Json) -> None:
    def source(kind: str) -> Json:
        monitors = case.some(["192.0.2.1", "192.0.2.2", "192.0.2.3"], 1, 2)
        identity = {
            "gcePersistentDisk": {"pdName": name_of(probe)},
            "awsElasticBlockStore": {"volumeID": f"vol-{name_of(probe)}"},
            "rbd": {"image": name_of(probe), "pool": case.pick("rbd", "rbd", "other"), "monitors": monitors},
        }
        return {kind: {**identity[kind], "readOnly": case.chance(0.5)}}

    kind = case.pick("gcePersistentDisk", "awsElasticBlockStore", "rbd")
    for pod in [probe, *(case.add_pod(node) for node in case.some(case.nodes, 2, 7))]:
        mount(pod, source(kind))


def build_lingering(case: Case) -> None:
    volumes.build_limits(case)
    stored = case.of_kind("PersistentVolume")
    for volume in case.some(stored, 1, 2):
        volume["spec"]["csi"]["volumeHandle"] = "shared"
    for number, volume in enumerate(case.some(stored, 2, 4)):
        source = {"persistentVolumeName": name_of(volume)}
        spec = {"attacher": CSI_DRIVER, "nodeName": name_of(case.pick(*case.nodes)), "source": source}
        case.add(make("VolumeAttachment", f"attachment-{number}", spec=spec))


def build_migrated(case: Case) -> None:
    def mount_disks(pod: Json) -> None:
        for number in case.some(range(12), 1, 2):
            mount(pod, {"awsElasticBlockStore": {"volumeID": f"vol-{number}"}})

    case.add_nodes(4, 7)
    for node in case.nodes:
        driver = {"name": EBS_DRIVER, "nodeID": name_of(node), "allocatable": {"count": case.pick(1, 2, 3)}}
        csi_node = case.add(make("CSINode", name_of(node), spec={"drivers": [driver]}))
        if case.chance(0.7):
            migrated = {"storage.alpha.kubernetes.io/migrated-plugins": "kubernetes.io/aws-ebs,kubernetes.io/gce-pd"}
            csi_node["metadata"]["annotations"] = migrated
        mount_disks(case.add_pod(node))
    for probe in case.new_probes():
        mount_disks(probe)


def build(case: Case) -> None:
    turn = case.index % 5
    if turn < 2:
        (build_lingering, build_migrated)[turn](case)
        return
    case.add_nodes(4, 8)
    case.vary_topology()
    for node in case.some(case.nodes, 2, 6):
        labels_of(node)[case.pick(REGION, REGION, LEGACY_REGION)] = case.pick("east", "west")
    uses = [use_crowded_pool, use_crowded_pool, use_region_labels, use_cloud_disk]
    if turn == 2:
        case.add(make("CSIDriver", CSI_DRIVER, spec={"storageCapacity": True}))
        uses = [use_reported_capacity]
    for probe in case.new_probes():
        case.pick(*uses)(case, probe)
