# The finer rules of server-side apply and of managedFields.
unknown-and-mistyped-fields:
  - {apply: Deployment/a, manager: one, with: {spec.colour: red}, message: true}
  - {apply: Deployment/a, manager: one, with: {spec.colour: red}, query: {fieldValidation: Ignore}}
  - {apply: Deployment/a, manager: one, with: {spec.replicas: two}, message: true}
  - {apply: ConfigMap/a, manager: one, with: {data.k: 1}}
  - {apply: Pod/a, manager: one, with: {spec.containers.0.resources.requests.cpu: lots}}
  - {apply: ConfigMap/a, manager: one, with: {metadata.managedFields: [{manager: x}]}, message: true}
  - {apply: ConfigMap/a, manager: one, with: {kind: Secret}, message: true}
list-keys:
  - {apply: Pod/a, manager: one, with: {spec.containers.0.env: [{name: A, value: "1"}, {name: A, value: "2"}]}, message: true}
  - {apply: Pod/a, manager: one, with: {spec.containers.0.env: [{value: "1"}]}}
  - {apply: ConfigMap/a, manager: one, with: {metadata.finalizers: [a.io/x, a.io/x]}, message: true}
  - {create: Pod/b, with: {spec.containers.0.env: [{name: A, value: "1"}, {name: A, value: "2"}]}}
  - {apply: Service/a, manager: one, with: {spec.ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]}, only: [metadata]}
identity-in-the-configuration:
  - {apply: ConfigMap/a, manager: one, with: {metadata.uid: 11111111-1111-1111-1111-111111111111}}
  - {apply: ConfigMap/b, manager: one, with: {metadata.resourceVersion: "5", data.k: v}}
  - {apply: ConfigMap/b, manager: one, with: {metadata.resourceVersion: "5", data.k: w}}
  - {apply: ConfigMap/b, manager: one, with: {metadata.uid: 11111111-1111-1111-1111-111111111111}}
  - {apply: ConfigMap/b, manager: one, body: {apiVersion: v1, kind: ConfigMap, data: {k: x}}}
sets-are-shared-item-by-item:
  - {apply: ConfigMap/a, manager: one, with: {metadata.finalizers: [a.io/x, a.io/y]}}
  - {apply: ConfigMap/a, manager: two, with: {metadata.finalizers: [a.io/z, a.io/y]}}
  - {apply: ConfigMap/a, manager: one}
  - {apply: ConfigMap/a, manager: two}
order-of-merged-items:
  - {apply: ConfigMap/a, manager: one, with: {metadata.finalizers: [a.io/a, a.io/b, a.io/c, a.io/d, a.io/e]}, quiet: true}
  - {apply: ConfigMap/a, manager: two, with: {metadata.finalizers: [a.io/x, a.io/d, a.io/y, a.io/b, a.io/z]}, only: [metadata.finalizers]}
  - {apply: ConfigMap/a, manager: three, with: {metadata.finalizers: [a.io/w, a.io/a]}, only: [metadata.finalizers]}
  - {apply: ConfigMap/a, manager: four, with: {metadata.finalizers: [a.io/e, a.io/v, a.io/c, a.io/a]}, only: [metadata.finalizers]}
nulls-and-empty-values:
  - {apply: ConfigMap/a, manager: one, with: {data: {k: v}, metadata.labels.x: z}, quiet: true}
  - {apply: ConfigMap/a, manager: one, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {}, finalizers: [], creationTimestamp: null}, data: null}}
  - {apply: Deployment/a, manager: one, with: {spec.strategy: {}, spec.template.spec.containers.0.resources: {}, spec.template.spec.volumes: [{name: v, emptyDir: {}}]}}
  - {apply: Deployment/a, manager: one}
other-spellings-change-nothing:
  - {apply: Deployment/a, manager: one, with: {spec.template.spec.containers.0.resources.requests.cpu: 0.5}, as: a, quiet: true}
  - {apply: Deployment/a, manager: one, with: {spec.template.spec.containers.0.resources.requests.cpu: 0.5}, since: a}
  - {apply: Deployment/a, manager: two, with: {spec.template.spec.containers.0.resources.requests.cpu: 0.5}}
first-apply-to-an-untracked-object:
  - {given: ConfigMap/a}
  - {merge: ConfigMap/a, with: {data: {k: v, l: w}}}
  - {apply: ConfigMap/a, manager: one, with: {data.k: mine}}
  - {apply: ConfigMap/a, manager: one, with: {data.m: mine}}
conflicts-with-several-managers:
  - {apply: Deployment/a, manager: zed, with: {spec.replicas: 2}, quiet: true}
  - {merge: Deployment/a, manager: abe, with: {spec.minReadySeconds: 4, metadata.labels.x: z}, quiet: true}
  - {apply: Deployment/a, manager: new, with: {spec.replicas: 3, spec.minReadySeconds: 5, metadata.labels.x: w, spec.template.spec.containers.0.image: "app:2"}}
dropping-an-item-that-another-edited:
  - {apply: Deployment/a, manager: one, with: {spec.template.spec.containers: [{name: app, image: "a:1"}, {name: side, image: "s:1"}]}, quiet: true}
  - {strategic: Deployment/a, manager: editor, with: {spec.template.spec.containers: [{name: side, image: "s:2"}]}, quiet: true}
  - {apply: Deployment/a, manager: one, with: {spec.template.spec.containers: [{name: app, image: "a:1"}]}}
one-name-as-applier-and-updater:
  - {apply: ConfigMap/a, manager: one, with: {data.k: v}, quiet: true}
  - {merge: ConfigMap/a, manager: one, with: {data.l: w}}
  - {apply: ConfigMap/a, manager: one, with: {data: {k: v, l: x}}}
managed-fields-can-be-rewritten:
  - {given: ConfigMap/a, with: {data.k: v}}
  - merge: ConfigMap/a
    with: {metadata.managedFields: [{manager: heir, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:k": {}}}}]}
  - {merge: ConfigMap/a, with: {metadata.managedFields: [{manager: odd, operation: Guess}]}}
  - {merge: ConfigMap/a, with: {metadata.managedFields: null, data.l: w}}
  - {apply: ConfigMap/a, manager: heir}
applying-a-scale:
  - {apply: Deployment/a, manager: one, with: {spec.replicas: 2}, quiet: true}
  - {apply: Deployment/a/scale, manager: two, body: &three {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: a}, spec: {replicas: 3}}}
  - {apply: Deployment/a/scale, manager: two, body: *three, query: {force: true}, only: [spec]}
  - {get: Deployment/a, only: [metadata]}
  - {merge: Deployment/a/scale, manager: three, with: {spec.replicas: 0}, quiet: true}
  - {get: Deployment/a, only: [metadata]}
  - {merge: Deployment/a/scale, manager: four, with: {spec.replicas: 1}, quiet: true}
  - {get: Deployment/a, only: [metadata]}
  - {apply: Deployment/a/scale, manager: two, body: *three}
binding-is-untracked-and-status-is-not:
  - {given: Pod/a}
  - {post: Pod/a/binding, from: Binding/a, quiet: true}
  - strategic: Pod/a/status
    manager: kubelet
    with: {metadata.labels.x: z, status: {phase: Running, podIP: 192.0.2.1, podIPs: [{ip: 192.0.2.1}], conditions: [{type: Ready, status: "True"}]}}
    only: [metadata]
  - {create: Node/<ns>, with: {status.capacity.cpu: "1", spec.unschedulable: true}, only: [metadata]}
  - {create: Namespace/<ns>-b, only: [metadata]}
  - {create: Secret/a, with: {stringData.k: v}, only: [metadata]}
  - {create: Service/a, only: [metadata]}
client-side-apply-is-upgraded:
  - {kubectl: apply -f -, manifests: {ConfigMap/a: {data: {k: v, l: w}}}}
  - {kubectl: apply --server-side -f -, manifests: {ConfigMap/a: {data: {k: changed}}}}
  - {get: ConfigMap/a}
  - {merge: ConfigMap/a, manager: editor, with: {data.k: edited}, quiet: true}
  - {kubectl: apply --server-side -f -, manifests: {ConfigMap/a: {data: {k: again}}}, mentions: ['conflict with "editor"']}
custom-resources:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.subresources.status: {}
      spec.versions.0.schema.openAPIV3Schema.properties.spec.properties:
        size: {type: integer}
        free: {type: object, x-kubernetes-preserve-unknown-fields: true}
        whole: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
        tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
        parts:
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [id]
          items: {type: object, required: [id], properties: {id: {type: integer}, count: {type: integer, default: 1}}}
  - {get: Widget, until: {code: 200}, quiet: true}
  - {create: Widget/made, with: &spec {spec.free: {a: {b: 1}, c: [1]}, spec.whole: {k: v}, spec.tags: [x], spec.parts: [{id: 1}]}}
  - {apply: Widget/a, manager: one, with: *spec}
  - {apply: Widget/a, manager: two, with: {spec.free: {a: {d: 2}}, spec.tags: [z], spec.parts: [{id: 2}]}}
  - {apply: Widget/a, manager: two, with: {spec.whole: {l: w}}}
  - {apply: Widget/a, manager: two, with: {spec.other: 1}}
  - {apply: Widget/a/status, manager: three, with: {status.ready: 1}}
  - {apply: Widget/a, manager: one}
  - {get: CustomResourceDefinition/widgets.<ns>.example.com, only: [metadata]}
pod-subresources:
  - {apply: Pod/a, manager: one, with: {spec.containers.0.resources.requests.cpu: 100m}, quiet: true}
  - {strategic: Pod/a/ephemeralcontainers, manager: debugger, with: {spec.ephemeralContainers: [{name: d, image: "d:1"}]}, only: [metadata]}
  - {strategic: Pod/a/resize, manager: sizer, with: {spec.containers: [{name: app, resources: {requests: {cpu: 200m}}}]}, only: [metadata]}
  - {merge: Pod/a, manager: editor, with: {status.phase: Running}, only: [metadata]}
status-appliers:
  - {apply: Deployment/a, manager: one, quiet: true}
  - {apply: Deployment/a/status, manager: one, with: {metadata.annotations.k: v, status: {replicas: 2, conditions: [{type: A, status: "True"}]}}, only: &parts [metadata, status]}
  - {apply: Deployment/a/status, manager: two, with: {status.replicas: 3}}
  - {apply: Deployment/a/status, manager: one, with: {status.conditions: [{type: B, status: "True"}]}, only: *parts}
secrets-owners-and-unions:
  - {apply: Secret/a, manager: one, with: {stringData.k: v, metadata.ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u}]}}
  - {apply: Secret/a, manager: one}
  - {given: Deployment/a}
  - {apply: Deployment/a, manager: one, with: {spec.strategy.type: Recreate}, query: {force: true}}
  - {apply: Service/a, manager: one, as: service, only: [metadata]}
  - {apply: Service/a, manager: one, since: service, only: [metadata]}
