# Nodes, configuration, limits, events, leases and access control.
node-identity:
  - {given: Node/<ns>}
  - {merge: Node/<ns>, with: {spec.podCIDR: 192.0.2.0/24, spec.providerID: a}, only: [spec]}
  - {merge: Node/<ns>, with: {spec.podCIDR: 192.0.2.0/25, spec.providerID: b}, message: true}
node-resources:
  - {create: Node/<ns>, with: {status.capacity: {cpu: -1, pods: 1500m}}}
node-taints:
  - {create: Node/<ns>, with: {spec.taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}, {key: b}]}}
config-map-keys:
  - {create: ConfigMap/a, with: {data: {a/b: c}}, message: true}
  - {create: ConfigMap/a, with: {data.a: b, binaryData.a: YQ==}, message: true}
immutable-secret:
  - {create: Secret/a, with: {immutable: true, stringData.a: b, data.a: YQ==}}
  - {merge: Secret/a, with: {stringData.a: c, immutable: false, type: other}, message: true}
secret-types:
  - {create: Secret/a, with: {type: kubernetes.io/tls}, message: true}
  - {create: Secret/a, with: {type: kubernetes.io/basic-auth}, message: true}
  - {create: Secret/a, with: {type: kubernetes.io/service-account-token}, message: true}
  - {create: Secret/a, with: {type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: nope}}}
service-account-secrets:
  - {create: ServiceAccount/a, with: {secrets: [{name: a, namespace: b}]}}
namespace-phase:
  - {merge: Namespace/<ns>/status, with: {status.phase: Terminating}, message: true}
  - {merge: Namespace/<ns>, with: {metadata.labels: null}, only: [metadata.labels]}
limit-range-order:
  - {create: LimitRange/a, with: {spec.limits: [{type: Container, min: {cpu: 2}, max: {cpu: 1}}]}, message: true}
  - {create: LimitRange/a, with: {spec.limits: [{type: Pod, default: {cpu: 2}}, {type: PersistentVolumeClaim}, {type: Other}]}, message: true}
quota-scopes:
  - {create: ResourceQuota/a, with: {spec: {hard: {cpu: 1}, scopes: [BestEffort, NotBestEffort]}}}
  - {create: ResourceQuota/a, with: {spec.hard: {widgets: 1}}, message: true}
  - {create: ResourceQuota/a, with: {spec.hard: {count/widgets: 1}}}
  - {merge: ResourceQuota/a, with: {spec.scopes: [Terminating]}}
event-namespace:
  - {create: Event/a, with: {involvedObject.namespace: other}, message: true}
  - {create: Event/a, with: {eventTime: "2020-01-02T03:04:05.000006Z"}}
new-events-are-strict:
  - {create: EventsEvent/a, with: {eventTime: null, type: Other, deprecatedCount: 1}}
  - {given: EventsEvent/a}
  - {merge: EventsEvent/a, with: {note: other}, message: true}
  - {merge: EventsEvent/a, with: {series: {count: 2, lastObservedTime: "2020-01-02T03:04:06.000000Z"}}}
events-share-a-store:
  - {given: Event/a, with: {source.component: a, count: 2}}
  - {get: EventsEvent, query: {fieldSelector: regarding.name=a}}
  - {delete: EventsEvent/a}
  - {get: Event/a}
lease-faults:
  - {create: Lease/a, with: {spec: {leaseDurationSeconds: 0, leaseTransitions: -1}}, message: true}
runtime-class:
  - {create: RuntimeClass/<ns>, with: {handler: A}, message: true}
  - {given: RuntimeClass/<ns>}
  - {merge: RuntimeClass/<ns>, with: {handler: b}, message: true}
role-rules:
  - {create: "Role/system:Any Name", quiet: true}
  - {create: Role/a, with: {rules: [{}, {nonResourceURLs: [/a], verbs: [get]}]}}
  - {put: Role/b, from: Role/b}
role-bindings:
  - {create: RoleBinding/a, with: {subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: a}]}}
  - {merge: RoleBinding/a, with: {roleRef.name: b}}
  - {create: ClusterRoleBinding/<ns>, with: {roleRef.kind: Role, subjects: [{kind: ServiceAccount, name: a}]}, message: true}
