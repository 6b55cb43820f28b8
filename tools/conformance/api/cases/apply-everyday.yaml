# Server-side apply as deployment tools and operators use it.
a-service-applied-twice:
  - {apply: Service/a, manager: m, with: {spec.type: NodePort}, as: first}
  - {apply: Service/a, manager: m, with: {spec.type: NodePort}, since: first, only: [spec]}
  - {apply: Service/a, manager: m, with: {spec.ports: [{port: 53, name: t}, {port: 53, name: u, protocol: UDP}]}}
a-stateful-set-with-claims:
  - &set {apply: StatefulSet/a, manager: m, with: {spec.volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  - *set
  - {apply: StatefulSet/a, manager: m}
a-typed-clients-empty-fields:
  - &typed {apply: Deployment/a, manager: m, with: {metadata.creationTimestamp: null, spec.strategy: {}, spec.template.metadata.creationTimestamp: null, spec.template.spec.containers.0.resources: {}, status: {}}}
  - *typed
handing-replicas-over:
  - {apply: Deployment/a, manager: m, with: {spec.replicas: 3}, quiet: true}
  - {apply: Deployment/a, manager: handover, body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 3}}, quiet: true}
  - {apply: Deployment/a, manager: m, only: [spec.replicas, metadata]}
  - {apply: Deployment/a, manager: handover, body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}, only: [spec.replicas, metadata]}
jobs-claims-and-namespaces:
  - {apply: Job/a, manager: m, only: [metadata]}
  - {apply: Job/a, manager: m, only: [metadata]}
  - {apply: PersistentVolumeClaim/a, manager: m}
  - {apply: PersistentVolumeClaim/a, manager: m}
  - {apply: Namespace/<ns>, manager: m}
  - {apply: Pod/a, manager: m, quiet: true}
  - {apply: Pod/a, manager: m, with: {metadata.labels.a: b}}
an-applied-finalizer:
  - {apply: ConfigMap/a, manager: m, with: {metadata.finalizers: [example.com/a]}}
  - {delete: ConfigMap/a}
  - {apply: ConfigMap/a, manager: m}
  - {get: ConfigMap/a}
labels-and-taints-on-a-node:
  - {given: Node/<ns>, with: {spec.taints: [{key: a, effect: NoSchedule}]}, manager: kubelet}
  - {apply: Node/<ns>, manager: m, with: {spec.taints: [{key: b, effect: NoSchedule}]}}
  - {apply: Node/<ns>, manager: m, with: {spec.unschedulable: false, metadata.labels.pool: x}}
  - {apply: Node/<ns>/status, manager: m, body: {apiVersion: v1, kind: Node, metadata: {name: <ns>}, status: {conditions: [{type: Fine, status: "True"}]}}}
