# Volumes, claims, classes and devices.
volume-faults:
  - {create: PersistentVolume/<ns>, with: {spec: {}}}
  - {create: PersistentVolume/<ns>, with: {spec.accessModes: [ReadWriteOncePod, ReadOnlyMany], spec.persistentVolumeReclaimPolicy: Keep}, message: true}
  - {create: PersistentVolume/<ns>, with: {spec.hostPath: null, spec.local.path: /a}, message: true}
volume-updates:
  - {given: PersistentVolume/<ns>}
  - {merge: PersistentVolume/<ns>, with: {spec.hostPath.path: /b, spec.volumeMode: Block}}
  - {merge: PersistentVolume/<ns>, with: {spec.capacity.storage: 2Gi}}
  - {merge: PersistentVolume/<ns>/status, with: {status.phase: Available}, only: [status]}
claim-faults:
  - {create: PersistentVolumeClaim/a, with: {spec: {}}, message: true}
  - {create: PersistentVolumeClaim/a, with: {spec.resources.requests.storage: 0, spec.volumeMode: x}, message: true}
claim-updates:
  - {given: PersistentVolumeClaim/a}
  - {merge: PersistentVolumeClaim/a, with: {spec.volumeName: a, spec.storageClassName: a}, only: [spec]}
  - {merge: PersistentVolumeClaim/a, with: {spec.volumeName: b}}
  - {merge: PersistentVolumeClaim/a, with: {spec.resources.requests.storage: 1Mi}, quiet: true}
data-sources:
  - {create: PersistentVolumeClaim/a, with: {spec.dataSource: {kind: PersistentVolumeClaim, name: b}}, only: [spec]}
  - {create: PersistentVolumeClaim/b, with: {spec.dataSource: {kind: Secret, name: b}}, only: [spec]}
  - {create: PersistentVolumeClaim/c, with: {spec.dataSourceRef: {apiGroup: example.com, kind: Seed, name: b}}, only: [spec]}
class-faults:
  - {create: StorageClass/<ns>, with: {provisioner: "", reclaimPolicy: Recycle, allowedTopologies: [{matchLabelExpressions: [{key: a}]}]}, message: true}
class-updates:
  - {given: StorageClass/<ns>}
  - {merge: StorageClass/<ns>, with: {parameters.a: b, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer}, message: true}
  - {merge: StorageClass/<ns>, with: {allowVolumeExpansion: true}}
csi-driver:
  - {given: CSIDriver/<ns>}
  - {merge: CSIDriver/<ns>, with: {spec.attachRequired: false}, message: true}
  - {merge: CSIDriver/<ns>, with: {spec.storageCapacity: true}}
  - {delete: CSIDriver/<ns>, only: [kind]}
csi-node:
  - {given: CSINode/<ns>}
  - {put: CSINode/<ns>, with: {spec.drivers.0.allocatable.count: 9}}
  - {put: CSINode/<ns>, from: CSINode/<ns>}
storage-capacity:
  - {create: CSIStorageCapacity/a, with: {capacity: 1Gi}}
  - {merge: CSIStorageCapacity/a, with: {storageClassName: b}, message: true}
  - {delete: CSIStorageCapacity/a, only: [kind]}
volume-attachment:
  - {create: VolumeAttachment/<ns>}
  - {merge: VolumeAttachment/<ns>, with: {spec.nodeName: b}}
attributes-class:
  - {create: VolumeAttributesClass/<ns>, with: {parameters: {}}, message: true}
device-requests:
  - {create: ResourceClaim/a, with: {spec.devices.requests: [{name: a}, {name: a, exactly: {deviceClassName: a, allocationMode: All, count: 1}}]}}
  - {create: ResourceClaim/a, with: {spec.devices.requests: [{name: a, firstAvailable: [{name: b, deviceClassName: a, tolerations: [{key: a}]}]}]}}
claim-spec-is-fixed:
  - {given: ResourceClaim/a}
  - {put: ResourceClaim/a, with: {spec.devices.requests.0.exactly.count: 2}}
  - {merge: ResourceClaim/a/status, with: {status.reservedFor: [{resource: pods, name: a, uid: a}]}, message: true}
claim-template:
  - {create: ResourceClaimTemplate/a}
  - {delete: ResourceClaimTemplate/a, only: [kind]}
resource-slice:
  - {create: ResourceSlice/<ns>, with: {spec.allNodes: true, spec.pool.resourceSliceCount: 0}}
  - {given: ResourceSlice/<ns>}
  - {merge: ResourceSlice/<ns>, with: {spec.driver: b}, message: true}
gated-device-fields:
  - {create: ResourceClaim/a, with: {spec.devices.requests.0.exactly.tolerations: [{key: a}], spec.devices.requests.0.exactly.capacity.requests.a: 1}, only: [spec]}
  - {create: ResourceSlice/<ns>, with: {spec.devices.0.taints: [{key: a, effect: NoSchedule}], spec.devices.0.bindsToNode: true}, only: [spec]}
