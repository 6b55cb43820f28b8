# The finer rules of CustomResourceDefinitions.
bad-names-and-versions:
  - {create: CustomResourceDefinition, with: {spec.group: nodot, metadata.name: widgets.nodot}}
  - {create: CustomResourceDefinition, with: {spec.group: <ns>.k8s.io, metadata.name: widgets.<ns>.k8s.io}}
  - {create: CustomResourceDefinition, with: {spec.names: {plural: widgets, kind: "a b", shortNames: [A]}}}
  - {create: CustomResourceDefinition, with: {spec.names: {plural: widgets}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.storage: false}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.name: V1}}
  - {create: CustomResourceDefinition, with: {spec.versions: []}}
  - {create: CustomResourceDefinition, with: {spec.preserveUnknownFields: true}}
  - {create: CustomResourceDefinition, with: {spec.conversion.strategy: Webhook}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.subresources.scale: {specReplicasPath: .status.x}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.additionalPrinterColumns: [{name: A, type: text, jsonPath: spec}]}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.selectableFields: [{jsonPath: .spec.none}]}}
schemas-must-be-structural:
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema: {properties: {a: {}, b: {type: array}}}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema: {type: string}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: text}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {$ref: "#/b"}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: string, pattern: "(?=a)"}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: string, oneOf: [{type: string}]}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: integer, default: x}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: object, default: {b: 1}}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: array, items: {type: string}, uniqueItems: true}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.a: {type: array, items: {type: string}, x-kubernetes-list-type: map}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.spec.additionalProperties: {type: string}}}
  - {create: CustomResourceDefinition, with: {spec.versions.0.schema.openAPIV3Schema.properties.metadata: {type: object, properties: {labels: {type: object}}}}}
value-rules:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.schema.openAPIV3Schema.properties.spec.properties:
        size: {type: integer, format: int32, multipleOf: 1}
        ratio: {type: number, minimum: 0, exclusiveMinimum: true}
        port: {x-kubernetes-int-or-string: true}
        word: {type: string, minLength: 2, maxLength: 4, pattern: '^\p{L}+$'}
        when: {type: string, format: date-time}
        maybe: {type: string, nullable: true}
        tags: {type: array, minItems: 1, maxItems: 2, x-kubernetes-list-type: set, items: {type: string}}
        counts: {type: object, maxProperties: 1, additionalProperties: {type: integer}}
        either: {type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}
  - &served {get: Widget, until: {code: 200}, quiet: true}
  - {create: Widget/a, with: {spec: {size: 2.0, ratio: 1, port: http, word: été, when: "2020-01-01T00:00:00+01:00", maybe: null, either: {a: x}}}}
  - {create: Widget/b, with: {spec.ratio: 0}, message: true}
  - {create: Widget/b, with: {spec.port: true}, message: true}
  - {create: Widget/b, with: {spec.word: "ab\n"}, message: true}
  - {create: Widget/b, with: {spec.word: abcde}, message: true}
  - {create: Widget/b, with: {spec.when: today}, message: true}
  - {create: Widget/b, with: {spec.tags: [a, a, b]}}
  - {create: Widget/b, with: {spec.tags: []}, message: true}
  - {create: Widget/b, with: {spec.tags: [null]}, message: true}
  - {create: Widget/b, with: {spec.counts: {a: x}}, message: true}
  - {create: Widget/b, with: {spec.counts: {a: 1, b: 2}}}
  - {create: Widget/b, with: {spec.either: {}}}
  - {create: Widget/b, with: {spec.either: {a: x, b: z}}, message: true}
  - {create: Widget/b, with: {spec.size: 3000000000}}
bodies-of-custom-resources:
  - &define {given: CustomResourceDefinition}
  - *served
  - {create: Widget/a, body: {metadata: {name: a}}}
  - {create: Widget/a, with: {kind: Gadget}}
  - {create: Widget/a, with: {apiVersion: <ns>.example.com/v2}}
  - {create: Widget/a, with: {metadata.labels: 3}}
  - {create: Widget/a, with: {metadata.colour: red, spec.zz: 1, spec.aa: 2}}
  - {create: Widget/B}
  - {get: Widget/a/status}
  - {get: Widget, accept: Table}
  - {delete: Widget}
embedded-resources:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.inner:
        {type: object, x-kubernetes-embedded-resource: true, properties: {data: {type: string}}}
  - *served
  - {create: Widget/a, with: {spec.inner: {apiVersion: v1, kind: Thing, metadata: {name: x, odd: 1}, data: d, other: 1}}}
  - {create: Widget/b, with: {spec.inner: {data: d}}}
several-versions:
  - given: CustomResourceDefinition
    with:
      spec.versions:
        - {name: v1alpha1, served: true, storage: false, schema: &open {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
        - {name: v1, served: true, storage: true, schema: *open}
        - {name: odd, served: true, storage: false, schema: *open}
        - {name: v3, served: false, storage: false, schema: *open}
        - {name: v2beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {colour: {type: string}}}}}}}
  - *served
  - {get: /apis/<ns>.example.com, until: {code: 200}}
  - {given: Widget/a, with: {spec.colour: red}}
  - {get: /apis/<ns>.example.com/v2beta1/namespaces/<ns>/widgets}
  - {merge: /apis/<ns>.example.com/v1alpha1/namespaces/<ns>/widgets/a, with: {spec.size: 2}}
  - {get: Widget/a}
  - {get: /apis/<ns>.example.com/v3/namespaces/<ns>/widgets, quiet: true}
changing-a-definition:
  - *define
  - *served
  - {given: Widget/a, with: {spec: {size: 50, colour: red}}}
  - {merge: CustomResourceDefinition/widgets.<ns>.example.com, with: {spec.scope: Cluster}}
  - {jsonpatch: CustomResourceDefinition/widgets.<ns>.example.com, body: [{op: replace, path: /spec/versions/0/name, value: v2}]}
  - jsonpatch: CustomResourceDefinition/widgets.<ns>.example.com
    body:
      - op: replace
        path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties
        value: {size: {type: integer, maximum: 10}, shape: {type: string, default: round}}
    only: [metadata.generation]
  - {get: Widget/a, until: {body.spec.shape: round}}
  - {merge: Widget/a, with: {spec.shape: flat}}
  - {merge: Widget/a, with: {spec.size: 51}}
names-in-use:
  - *define
  - *served
  - {given: CustomResourceDefinition, with: {metadata.name: gadgets.<ns>.example.com, spec.names: {plural: gadgets, kind: Widget}}}
  - {get: CustomResourceDefinition/gadgets.<ns>.example.com, until: {body.status.conditions.1.type: Established}, only: [status]}
  - {get: /apis/<ns>.example.com/v1/gadgets, quiet: true}
finalizers-hold-the-definition:
  - *define
  - *served
  - {given: Widget/a, with: {metadata.finalizers: [example.com/hold]}}
  - {delete: CustomResourceDefinition/widgets.<ns>.example.com, only: [metadata, status]}
  - {get: Widget/a, until: {body.metadata.deletionGracePeriodSeconds: 0}}
  - {create: Widget/b, message: true}
  - {merge: Widget/a, with: {metadata.finalizers: null}, quiet: true}
selectable-fields-and-columns:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .spec.size}]
      spec.versions.0.schema.openAPIV3Schema.properties.status: {type: object, x-kubernetes-preserve-unknown-fields: true}
      spec.versions.0.additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Types, type: string, jsonPath: ".status.conditions[*].type"}
        - {name: Last, type: string, jsonPath: ".status.conditions[-1:]"}
        - {name: Label, type: string, jsonPath: '.metadata.labels.a\.io/b'}
        - {name: Size, type: string, jsonPath: .spec.size}
        - {name: Wrong, type: integer, jsonPath: .spec.colour}
  - *served
  - {given: Widget/a, with: {spec.colour: red, metadata.labels: {a.io/b: c}, status.conditions: [{type: Up, status: "False"}, {type: Ready, status: "True"}]}}
  - {given: Widget/b}
  - {get: Widget, accept: Table, query: {includeObject: None}}
  - {get: Widget, query: {fieldSelector: "spec.colour=,spec.size=1"}}
status-default-and-generation:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.subresources.status: {}
      spec.versions.0.schema.openAPIV3Schema.properties.status.default: {ready: 0}
  - *served
  - {create: Widget/a, with: {status.ready: 4}}
  - {merge: Widget/a, with: {metadata.labels.x: z}}
  - {merge: Widget/a/status, with: {status.ready: many}}
  - {kubectl: explain widgets.spec --api-version=<ns>.example.com/v1, lines: "size|colour", until: {returncode: 0}}
kubectl-and-definitions:
  - {kubectl: apply -f -, manifests: {CustomResourceDefinition: {spec.names.shortNames: [wd]}}, quiet: true}
  - {kubectl: apply -f -, manifests: {CustomResourceDefinition: {spec.names.shortNames: [wd]}}}
  - {kubectl: wait --for=condition=Established crd/widgets.<ns>.example.com}
  - {kubectl: apply --server-side -f -, manifests: {CustomResourceDefinition: {spec.names.shortNames: [wx]}}}
  - {get: CustomResourceDefinition/widgets.<ns>.example.com, until: {body.status.acceptedNames.shortNames.0: wx}, only: [status, metadata.generation]}
  - {kubectl: delete crd widgets.<ns>.example.com}
scaling-without-replicas:
  - given: CustomResourceDefinition
    with: {spec.versions.0.subresources.scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.ready}}
  - *served
  - {given: Widget/a, with: {spec: {}}}
  - {get: Widget/a/scale}
  - {merge: Widget/a/scale, with: {spec.replicas: 2}}
  - {merge: Widget/a/scale, with: {spec.replicas: -1}}
  - {merge: Widget/a, with: {spec.size: -1}}
  - {get: Widget/a}
open-schemas-and-nulls:
  - given: CustomResourceDefinition
    with:
      spec.versions.0.schema.openAPIV3Schema.properties.spec:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        properties:
          closed: {type: object, properties: {a: {type: string}}}
          any: {type: object, additionalProperties: true}
          names: {type: object, additionalProperties: {type: string}}
          counts: {type: array, items: {type: integer, default: 7}}
          maybe: {type: string, nullable: true, default: d}
  - *served
  - {create: Widget/a, with: {spec: {free: {a: null}, gone: null, closed: {a: x, b: z}, any: {a: 1, b: {c: 2}}, names: {a: null}, counts: [1, null], maybe: null}}}
  - {create: Widget/b, with: {spec: {}}}
  - {delete: Widget/b, query: {dryRun: All}}
  - {put: Widget/c, from: Widget/c}
  - {get: Widget, query: {limit: 1}}
