# Malformed requests, options, and the corners of the patch formats.
duplicate-json-fields:
  - {create: ConfigMap/a, raw: &twice '{"metadata":{"name":"a"},"data":{"k":"1","k":"2"},"zz":1}', query: {fieldValidation: Strict}, message: true}
  - {create: ConfigMap/a, raw: *twice, query: {fieldValidation: Ignore, dryRun: All}}
  - {create: ConfigMap/a, raw: *twice}
  - {merge: ConfigMap/a, raw: '{"data":{"k":"3","k":"4"}}'}
  - {strategic: ConfigMap/a, raw: '{"data":{"k":"3","k":"5"}}', query: {fieldValidation: Strict}, mentions: ['duplicate field "data.k"']}
duplicate-yaml-fields:
  - create: ConfigMap/a
    type: application/yaml
    raw: &yaml "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  k: a\n  k: b\n"
    query: {fieldValidation: Strict}
    mentions: ['line 6: key "k" already set in map']
  - {apply: ConfigMap/a, manager: one, raw: *yaml, query: {fieldValidation: Strict}, mentions: ['line 6: key "k" already set in map']}
  - {apply: ConfigMap/a, manager: one, raw: *yaml}
bodies-that-are-no-object:
  - {create: ConfigMap/a, raw: ""}
  - {create: ConfigMap/a, raw: "null"}
  - {create: ConfigMap/a, raw: "[]"}
  - {create: ConfigMap/a, raw: "k8s", type: application/vnd.kubernetes.protobuf}
  - {given: ConfigMap/a}
  - {merge: ConfigMap/a, raw: ""}
  - {merge: ConfigMap/a, raw: "[]"}
  - {strategic: ConfigMap/a, raw: "[]"}
  - {jsonpatch: ConfigMap/a, raw: "{}"}
  - {jsonpatch: ConfigMap/a, raw: "[]"}
  - {apply: ConfigMap/a, manager: one, raw: "- a"}
  - {apply: ConfigMap/a, manager: one, raw: ""}
patches-of-identity:
  - {given: ConfigMap/a}
  - {merge: ConfigMap/a, with: {metadata.name: b}}
  - {merge: ConfigMap/a, with: {metadata.namespace: default}}
  - {merge: ConfigMap/a, with: {metadata.uid: 11111111-1111-1111-1111-111111111111}}
  - {merge: ConfigMap/a, with: {kind: Secret}}
  - {merge: ConfigMap/a, with: {apiVersion: v2}}
  - {merge: ConfigMap/a, with: {metadata: null}}
  - {merge: ConfigMap/a, with: {metadata.creationTimestamp: "2020-01-01T00:00:00Z", metadata.generation: 7, metadata.selfLink: /x}}
  - {merge: ConfigMap/a, with: {metadata.deletionTimestamp: "2020-01-01T00:00:00Z"}}
json-patch-corners:
  - {given: ConfigMap/a, with: {data: {a: "1"}, metadata.finalizers: [a.io/a, a.io/b]}}
  - {jsonpatch: ConfigMap/a, body: [{op: replace, path: /data/new, value: "2"}]}
  - {jsonpatch: ConfigMap/a, body: [{op: test, path: /data/none, value: null}]}
  - {jsonpatch: ConfigMap/a, body: [{op: remove, path: /metadata/finalizers/-1}]}
  - {jsonpatch: ConfigMap/a, body: [{op: add, path: /metadata/finalizers/-1, value: a.io/c}]}
  - {jsonpatch: ConfigMap/a, body: [{op: add, path: /metadata/finalizers/5, value: a.io/d}]}
  - {jsonpatch: ConfigMap/a, body: [{op: add, path: /metadata/labels/x, value: z}]}
  - {jsonpatch: ConfigMap/a, body: [{op: remove, path: /data/none}]}
  - {jsonpatch: ConfigMap/a, body: [{op: copy, from: /data/none, path: /data/b}]}
  - {jsonpatch: ConfigMap/a, body: [{op: shuffle, path: /data}]}
  - {jsonpatch: ConfigMap/a, body: [{op: add, path: /data/c}]}
  - {jsonpatch: ConfigMap/a, body: [{op: add, path: data, value: {}}]}
  - {jsonpatch: ConfigMap/a, body: [{op: test, path: /data/a/0, value: "1"}]}
strategic-patch-mistakes:
  - {given: Deployment/a}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{image: x}]}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, $patch: shuffle}]}}
  - {strategic: Deployment/a, with: {spec: {$patch: shuffle}}}
  - {strategic: Deployment/a, with: {spec.strategy: {$retainKeys: [type], rollingUpdate: {maxSurge: 1}}}}
  - {strategic: Deployment/a, with: {spec.template.spec: {$setElementOrder/containers: [{name: other}], containers: [{name: app, image: x}]}}}
  - {strategic: Deployment/a, with: {spec.template.spec: {$setElementOrder/containers: 3}}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: {name: app}}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [app]}}
strategic-patch-corners:
  - {given: Deployment/a, with: {metadata.labels: {a: b}, spec.template.spec.containers.0.env: [{name: A}, {name: B}, {name: C}]}}
  - {strategic: Deployment/a, with: {metadata.labels: {$patch: delete}}, only: [metadata.labels]}
  - {strategic: Deployment/a, with: {metadata.annotations: {$patch: replace, k: v}}, only: [metadata.annotations]}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, env: [{name: C, value: c}, {name: D}, {name: A, value: a}]}]}, only: &env [spec.template.spec.containers.0.env]}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, env: [{name: B, $patch: delete}, {name: B, value: again}]}]}, only: *env}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, env: []}]}, only: *env}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, env: [{$patch: replace}]}]}, only: *env}
  - {strategic: Deployment/a, with: {spec.template.spec.volumes: [{name: gone, $patch: delete}, {name: v, emptyDir: {}, secret: null}]}, only: [spec.template.spec.volumes]}
repeated-owners-are-dropped:
  - create: ConfigMap/a
    with: {metadata.ownerReferences: [&owner {apiVersion: v1, kind: Pod, name: p, uid: u}, *owner]}
write-options:
  - {create: ConfigMap/a, query: {dryRun: Some}}
  - {create: ConfigMap/a, query: {fieldValidation: strict}}
  - {create: ConfigMap/a, query: {fieldManager: "a\tb"}}
  - {given: ConfigMap/a}
  - {delete: ConfigMap/a, query: {dryRun: Some}}
  - {delete: ConfigMap/a, query: {gracePeriodSeconds: soon}}
  - {delete: ConfigMap/a, query: {propagationPolicy: Sideways}}
  - {delete: ConfigMap/a, query: {fieldValidation: strict, dryRun: All}}
  - {delete: ConfigMap/a, body: {dryRun: [All]}}
  - {delete: ConfigMap, body: {dryRun: [All]}}
  - {get: ConfigMap/a, query: {resourceVersion: "0"}}
delete-collection-options:
  - {given: ConfigMap/a}
  - {given: ConfigMap/b, with: {metadata.finalizers: [a.io/x]}}
  - {delete: ConfigMap, query: {labelSelector: "a in"}}
  - {delete: ConfigMap, body: {propagationPolicy: Sideways}}
  - {delete: ConfigMap}
  - {get: ConfigMap}
  - {delete: ConfigMap, ns: "*"}
  - {delete: Namespace}
list-options:
  - {given: ConfigMap/a}
  - {given: ConfigMap/b}
  - {get: ConfigMap, query: {limit: -1}}
  - {get: ConfigMap, query: {limit: many}}
  - {get: ConfigMap, query: {timeoutSeconds: soon}}
  - {get: ConfigMap, query: {resourceVersion: "-1"}}
  - {get: ConfigMap, query: {limit: 1, fieldSelector: metadata.name=a}}
  - {get: ConfigMap, query: {fieldSelector: "metadata.name==a,,metadata.namespace!=x"}}
  - {get: ConfigMap, query: {fieldSelector: "metadata.name = a"}}
  - {get: ConfigMap, query: {fieldSelector: 'metadata.name=a\,b'}}
  - {get: ConfigMap, query: {watch: "false"}}
  - {get: ConfigMap, ns: absent}
watch-options:
  - {given: ConfigMap/a, as: a}
  - {given: ConfigMap/b}
  - {watch: /api/v1/watch/namespaces/<ns>/configmaps/b, events: 1}
  - {watch: ConfigMap, query: {resourceVersion: <a.metadata.resourceVersion>, limit: 1, timeoutSeconds: 1}}
  - {watch: ConfigMap, query: {resourceVersion: "999999999", timeoutSeconds: 1}}
  - {watch: ConfigMap, query: {fieldSelector: data.k=v}}
odd-paths:
  - {given: Pod/a}
  - {get: /api/v1/namespaces/<ns>/pods/a/nothing}
  - {get: /api/v1/namespaces/<ns>/pods/a/status/more, quiet: true}
  - {get: /api/v1/namespaces/<ns>/pods/a%25b}
  - {get: /api/v1/namespaces/<ns>/pods/a/binding}
  - {get: /api/v1/namespaces/<ns>/pods/, only: [kind]}
  - {delete: Pod/a/status}
  - {get: /api/v1/namespaces/<ns>/status, only: [kind]}
  - {get: /apis/apps}
  - {get: /healthz/ping}
  - {get: Pod/a, accept: application/xml}
  - {get: Pod/a, accept: application/yaml, quiet: true}
