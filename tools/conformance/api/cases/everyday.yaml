# What ordinary users and controllers do, day to day.
rollout-commands:
  - {given: Deployment/web}
  - {kubectl: rollout restart deployment/web}
  - {kubectl: rollout pause deployment/web}
  - {kubectl: rollout resume deployment/web}
  - {kubectl: rollout history deployment/web}
  - {kubectl: rollout status deployment/web --watch=false}
  - {kubectl: "set resources deployment/web --requests=cpu=0.5,memory=1.5Gi --limits=cpu=1"}
  - {kubectl: set env deployment/web A=b}
  - {get: Deployment/web, only: [metadata.generation, spec.paused, spec.template.spec]}
expose-and-autoscale:
  - {given: Deployment/web}
  - {kubectl: expose deployment web --port=80 --target-port=8080 --type=NodePort}
  - {get: Service/web}
  - {kubectl: autoscale deployment web --min=1 --max=3 --cpu=50%}
  - {get: Autoscaler/web}
  - {kubectl: get hpa}
create-commands:
  - {kubectl: "create quota q --hard=cpu=1,pods=2 -o json"}
  - {kubectl: create pdb p --selector=app=web --max-unavailable=25% -o json}
  - {kubectl: "create cronjob c --image=app --schedule='*/5 * * * *' -o json"}
  - {kubectl: create job j --from=cronjob/c -o json}
  - {kubectl: "create rolebinding r --clusterrole=view --serviceaccount=<ns>:a --user=u --group=g -o json"}
  - {kubectl: "create ingress i --rule=a.example.com/x*=web:80 -o json"}
  - {kubectl: create secret docker-registry d --docker-username=u --docker-password=p -o json}
describe-other-kinds:
  - {given: Service/a}
  - {given: PersistentVolumeClaim/a}
  - {given: StatefulSet/a}
  - {given: CronJob/a}
  - {given: PodDisruptionBudget/a}
  - {given: Pod/a}
  - {given: Event/a}
  - {kubectl: describe svc/a pvc/a sts/a cj/a pdb/a, lines: "^(Name|Status|Events|Type|Endpoints|Schedule|Pods Status|Min available):"}
  - {kubectl: events --for pod/a, lines: "Noted"}
prune-and-force-replace:
  - {kubectl: apply -f -, manifests: {ConfigMap/a: {metadata.labels.set: x}, ConfigMap/b: {metadata.labels.set: x}}}
  - {kubectl: apply --prune -l set=x --prune-allowlist=core/v1/ConfigMap -f -, manifests: {ConfigMap/a: {metadata.labels.set: x}}}
  - {kubectl: replace --force -f -, manifests: {ConfigMap/a: {data.k: v}}}
  - {kubectl: get cm --chunk-size=1 --sort-by=.metadata.name}
get-subresources:
  - {given: StatefulSet/a}
  - {kubectl: get sts a --subresource=scale}
  - {kubectl: get sts a --subresource=status}
  - {kubectl: scale sts a --current-replicas=2 --replicas=3, message: true}
  - {get: StatefulSet/a/scale, accept: PartialObjectMetadata}
kubectl-complaints:
  - {kubectl: apply -f -, manifests: {Deployment/a: {spec.template.spec.containers.0.ports: [{containerPort: "80"}]}}, message: true}
  - {kubectl: create -f -, manifests: {Pod/a: {spec.containers.0.env: [{name: A, value: 1}]}}, message: true}
  - {kubectl: create -f -, manifests: {Service/A_b: {}}, message: true}
  - {kubectl: create -f -, manifests: {Deployment/a: {spec.template.metadata.labels.app: other}}, message: true}
  - {kubectl: create -f -, manifests: {Job/a: {spec.template.spec.restartPolicy: Always}}, message: true}
logs-of-an-unscheduled-pod:
  - {given: Pod/a}
  - {kubectl: logs a -c other, message: true}
  - {kubectl: logs missing, message: true}
leader-election:
  - {create: Lease/a, as: first, with: {spec: {holderIdentity: a, leaseDurationSeconds: 15, acquireTime: "2020-01-02T03:04:05.000000Z", renewTime: "2020-01-02T04:04:05.120000+01:00", leaseTransitions: 0}}}
  - {put: Lease/a, with: {spec.holderIdentity: ""}}
  - {put: Lease/a, from: first, with: {spec.holderIdentity: b}}
  - {merge: Lease/a, with: {spec.renewTime: "2020-01-02T03:04:05Z"}}
  - {get: Lease, accept: Table, query: {includeObject: None}}
repeated-events:
  - {given: Event/a, with: {count: 1, firstTimestamp: "2020-01-02T03:04:05Z", lastTimestamp: "2020-01-02T03:04:05Z", source.component: c}}
  - {strategic: Event/a, with: {count: 2, lastTimestamp: "2020-01-02T03:05:05Z", message: again}}
  - {given: EventsEvent/b}
  - {strategic: EventsEvent/b, with: {series: {count: 2, lastObservedTime: "2020-01-02T03:04:06.000000Z"}}}
  - {get: EventsEvent, query: {fieldSelector: "regarding.name=a,reason=Noted"}}
  - {delete: Event, query: {fieldSelector: reason=Scheduled}}
adoption-and-release:
  - {given: ReplicaSet/r, as: r}
  - {given: Pod/a, as: a}
  - {strategic: Pod/a, only: [metadata], with: {metadata: {uid: <a.metadata.uid>, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: <r.metadata.uid>, controller: true, blockOwnerDeletion: true}]}}}
  - {strategic: Pod/a, with: {metadata.ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: s, uid: other, controller: true}]}}
  - {strategic: Pod/a, with: {metadata: {uid: wrong, labels: {a: b}}}}
  - {strategic: Pod/a, only: [metadata], with: {metadata: {uid: <a.metadata.uid>, ownerReferences: [{$patch: delete, uid: <r.metadata.uid>}]}}}
  - {create: ConfigMap/a, with: {metadata.ownerReferences: [{kind: ReplicaSet, name: r}]}}
finalizers-by-patch:
  - {given: Pod/a, with: {spec.nodeName: node-1, metadata.finalizers: [example.com/a, example.com/b]}}
  - {delete: Pod/a, only: [metadata]}
  - {strategic: Pod/a, only: [metadata], body: {metadata: {$deleteFromPrimitiveList/finalizers: [example.com/a]}}}
  - {delete: Pod/a, query: {gracePeriodSeconds: 0}, only: [metadata]}
  - {delete: Pod/a, only: [metadata]}
  - {merge: Pod/a/status, with: {status.phase: Failed}, only: [metadata, status]}
  - {jsonpatch: Pod/a, body: [{op: test, path: /metadata/finalizers/0, value: example.com/b}, {op: remove, path: /metadata/finalizers/0}], only: [metadata]}
  - {get: Pod/a}
an-exported-object-is-created-again:
  - {given: Job/a, as: job}
  - {create: Job/b, from: job, with: {metadata: {name: b}}}
  - {given: Pod/a, as: pod, with: {spec.containers.0.resources.limits.cpu: "1"}}
  - {create: Pod/b, from: pod, with: {metadata: {name: b}}}
  - {given: Service/a, as: service}
  - {create: Service/b, from: service, with: {metadata: {name: b}}}
replacing-with-the-first-manifest:
  - {given: Pod/a}
  - {put: Pod/a, from: Pod/a}
  - {given: Service/a, with: {spec.type: NodePort}, as: service}
  - {put: Service/a, from: Service/a, with: {spec.type: NodePort}, since: service}
  - {given: Job/a}
  - {put: Job/a, from: Job/a}
  - {given: PersistentVolumeClaim/a}
  - {put: PersistentVolumeClaim/a, from: PersistentVolumeClaim/a}
  - {put: Namespace/<ns>, from: Namespace/<ns>}
status-writes-and-metadata:
  - {given: Deployment/a}
  - &meta {merge: Deployment/a/status, with: {metadata: {labels: {a: b}, annotations: {c: d}, finalizers: [example.com/a]}}, only: [metadata]}
  - {given: Job/a}
  - {<<: *meta, merge: Job/a/status}
  - {given: StatefulSet/a}
  - {<<: *meta, merge: StatefulSet/a/status}
  - {given: PersistentVolumeClaim/a}
  - {<<: *meta, merge: PersistentVolumeClaim/a/status}
  - {given: Service/a}
  - {<<: *meta, merge: Service/a/status}
  - {given: PodDisruptionBudget/a}
  - {<<: *meta, merge: PodDisruptionBudget/a/status}
  - {given: CronJob/a}
  - {<<: *meta, merge: CronJob/a/status}
  - {given: Pod/a}
  - {<<: *meta, merge: Pod/a/status}
generations-of-other-kinds:
  - {given: StatefulSet/a}
  - {merge: StatefulSet/a, with: {metadata.annotations.a: b}, only: [metadata.generation]}
  - {given: CronJob/a}
  - {merge: CronJob/a, with: {spec.suspend: true}}
  - {given: PodDisruptionBudget/a}
  - {strategic: PodDisruptionBudget/a, with: {spec.selector.matchLabels.tier: x}}
  - {given: Ingress/a}
  - {merge: Ingress/a/status, with: {status.loadBalancer.ingress: [{ip: 192.0.2.1}]}}
  - {given: NetworkPolicy/a}
  - {merge: NetworkPolicy/a, with: {spec.egress: [{}]}}
  - {given: PriorityClass/<ns>}
  - {merge: PriorityClass/<ns>, with: {description: x}}
extended-resource-on-a-node:
  - {given: Node/<ns>, with: {status.capacity.cpu: "4"}}
  - {jsonpatch: Node/<ns>/status, body: [{op: add, path: /status/capacity/example.com~1dongle, value: "4"}]}
  - {strategic: Node/<ns>, with: {spec.taints: [{key: a, effect: NoExecute}], status.capacity.cpu: "8"}, only: [status.capacity]}
  - {strategic: Node/<ns>/status, with: {status.addresses: [{type: InternalIP, address: 192.0.2.1}, {type: Hostname, address: h}], spec.unschedulable: true}, only: [status.addresses, spec.unschedulable]}
  - {delete: Node/<ns>}
binding-a-claim-by-hand:
  - {given: PersistentVolume/<ns>}
  - {given: PersistentVolumeClaim/a, as: claim}
  - {merge: PersistentVolume/<ns>, with: {spec.claimRef: {namespace: <ns>, name: a, uid: <claim.metadata.uid>}}}
  - {merge: PersistentVolume/<ns>/status, with: {status.phase: Bound}}
  - {merge: PersistentVolumeClaim/a, with: {spec.volumeName: <ns>}}
  - {merge: PersistentVolumeClaim/a/status, with: {status: {phase: Bound, capacity: {storage: 1024Mi}, accessModes: [ReadWriteOnce]}}}
  - {merge: PersistentVolumeClaim/a, with: {spec.resources.requests.storage: 500Mi}}
  - {delete: PersistentVolumeClaim/a}
rotating-a-secret:
  - {given: Secret/a, with: {stringData: {a: "1", b: "2"}}}
  - {merge: Secret/a, with: {stringData.a: "3", data.b: null}}
  - {merge: Secret/a, with: {data.a: "not base64"}}
  - {merge: Secret/a, with: {type: kubernetes.io/tls}}
  - {merge: Secret/a, with: {data: {a: "", c: "YQ==\n"}}}
  - {create: ConfigMap/a, with: {data: {a: "é\u2028<&>", b: null}, binaryData.c: AAE=}}
a-terminating-namespace:
  - {given: Namespace/<ns>-t}
  - {given: Pod/a, ns: <ns>-t}
  - {delete: Namespace/<ns>-t}
  - {delete: Namespace/<ns>-t}
  - {merge: Pod/a, ns: <ns>-t, with: {metadata.labels.a: b}, only: [metadata.labels]}
  - {apply: ConfigMap/a, ns: <ns>-t, manager: m, message: true}
  - {create: Event/a, ns: <ns>-t, with: {involvedObject.namespace: <ns>-t}}
  - {post: Pod/a/eviction, ns: <ns>-t, from: Eviction/a}
  - {create: Namespace/<ns>-t}
watching-a-controllers-writes:
  - {given: Deployment/a, as: a}
  - {merge: Deployment/a/scale, with: {spec.replicas: 0}}
  - {merge: Deployment/a/status, with: {status.observedGeneration: 2}, quiet: true}
  - {delete: Deployment/a, body: {propagationPolicy: Foreground}, only: [metadata]}
  - {merge: Deployment/a, with: {metadata.finalizers: []}, only: [metadata]}
  - {watch: Deployment, accept: PartialObjectMetadata, query: {resourceVersion: <a.metadata.resourceVersion>}, events: 4}
watching-a-binding-and-an-eviction:
  - {given: Pod/a, as: a}
  - {post: Pod/a/binding, from: Binding/a, query: {dryRun: All}}
  - {post: Pod/a/binding, from: Binding/a}
  - {merge: Pod/a/status, with: {status.phase: Running}, quiet: true}
  - {post: Pod/a/eviction, from: Eviction/a, query: {dryRun: All}}
  - {post: Pod/a/eviction, from: Eviction/a}
  - {post: Pod/a/eviction, from: Eviction/a}
  - {watch: Pod, query: {resourceVersion: <a.metadata.resourceVersion>, fieldSelector: "status.phase!=Succeeded,status.phase!=Failed", timeoutSeconds: 1}}
watching-a-delete-collection:
  - {given: ConfigMap/a, with: {metadata.labels.a: b}}
  - {given: ConfigMap/b, with: {metadata.labels.a: b}, as: b}
  - {delete: ConfigMap, quiet: true}
  - {given: ConfigMap/a, with: {metadata.labels.a: b}}
  - {watch: ConfigMap, ns: "*", query: {resourceVersion: <b.metadata.resourceVersion>, fieldSelector: metadata.namespace=<ns>, labelSelector: "a in (b)"}, events: 3}
paging-while-deleting:
  - {given: Secret/a, with: {metadata.labels.k: x}}
  - {given: Secret/b}
  - {given: Secret/c, with: {metadata.labels.k: x}}
  - {get: Secret, query: {limit: 1}, accept: PartialObjectMetadataList, as: page}
  - {delete: Secret/b, quiet: true}
  - {get: Secret, query: {limit: 1, continue: <page.metadata.continue>}}
  - {get: Secret, query: {limit: 5, continue: <page.metadata.continue>, labelSelector: k}}
  - {get: Secret, query: {limit: 1, fieldSelector: metadata.name=c}}
  - {get: Secret/a, query: {resourceVersion: "0"}}
  - {get: Secret, ns: <ns>-none}
selecting-other-kinds:
  - {given: Job/a}
  - {get: Job, query: {fieldSelector: status.successful=0, labelSelector: batch.kubernetes.io/job-name=a}, only: [items.0.metadata.name]}
  - {get: Namespace, query: {labelSelector: kubernetes.io/metadata.name=<ns>}}
  - {get: PersistentVolumeClaim, query: {fieldSelector: status.phase=Bound}, message: true}
  - {get: Deployment, query: {fieldSelector: spec.replicas=1}, message: true}
  - {get: CronJob, query: {fieldSelector: spec.suspend=true}, message: true}
  - {get: PriorityClass, query: {fieldSelector: metadata.name==system-node-critical}, only: [items.0.value]}
priority-in-templates-and-updates:
  - {create: Deployment/a, with: {spec.template.spec.priorityClassName: missing}, only: [spec.template.spec]}
  - {given: PriorityClass/<ns>, with: {preemptionPolicy: Never}}
  - {given: Pod/a, with: {spec.priorityClassName: <ns>}}
  - {merge: Pod/a, with: {spec.priority: null, spec.preemptionPolicy: null}, only: [spec]}
  - {merge: Pod/a, with: {spec.priority: 5}}
  - {merge: Pod/a, with: {spec.priorityClassName: system-node-critical}}
  - {create: Pod/b, with: {spec.priorityClassName: Not_A_Name}, message: true}
  - {create: PriorityClass/<ns>-b, with: {value: 3000000000}}
  - {create: PriorityClass/<ns>-c, with: {value: null, preemptionPolicy: Sometimes}}
a-chart-like-pod:
  - create: Pod/a
    with:
      metadata: {name: a, labels: {}, annotations: null, creationTimestamp: null}
      spec:
        serviceAccount: old
        automountServiceAccountToken: false
        imagePullSecrets: []
        nodeSelector: {}
        affinity: {podAntiAffinity: {}, nodeAffinity: null}
        securityContext: {fsGroup: 0, runAsNonRoot: false}
        terminationGracePeriodSeconds: 0
        initContainers: [{name: side, image: "side@sha256:0000000000000000000000000000000000000000000000000000000000000000", restartPolicy: Always, startupProbe: {grpc: {port: 1}}}]
        containers:
          - name: app
            image: registry.example.com:5000/app
            args: [""]
            env: [{name: A, value: ""}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]
            resources: {limits: {memory: 0.5Gi, ephemeral-storage: 1e9}, requests: {cpu: 0}}
            lifecycle: {preStop: {sleep: {seconds: 0}}}
            securityContext: {capabilities: {drop: [ALL], add: []}}
        volumes: [{name: a}, {name: b, emptyDir: {sizeLimit: 1024Mi, medium: ""}}]
editing-a-template:
  - {given: Deployment/a, with: {spec.template.spec.containers.0: {name: app, image: app, env: [{name: A, value: x}], livenessProbe: {httpGet: {port: 80}}, ports: [{containerPort: 53}]}}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: app, livenessProbe: {exec: {command: [a]}}}]}}
  - {strategic: Deployment/a, with: {spec.strategy.type: Recreate}}
  - {strategic: Deployment/a, with: {spec.template.spec.containers: [{name: ap, resources: {}}]}}
  - {strategic: Deployment/a, with: {spec.replicas: null, spec.template.spec.containers: [{name: app, image: "app:2", ports: [{containerPort: 53, protocol: UDP}]}]}}
  - {jsonpatch: Deployment/a, body: [{op: add, path: /metadata/annotations/a, value: b}]}
  - {jsonpatch: Deployment/a, body: [{op: replace, path: /spec/paused, value: true}], only: [spec.paused]}
  - {jsonpatch: Deployment/a, body: [{op: add, path: /spec/template/spec/containers/0/args/-, value: b}]}
changing-a-services-type:
  - {given: Service/a, with: {spec.type: LoadBalancer}}
  - {merge: Service/a/status, with: {status.loadBalancer.ingress: [{ip: 192.0.2.1}]}}
  - {merge: Service/a, with: {spec.type: ClusterIP}}
  - {strategic: Service/a, with: {spec.ports: [{port: 443}]}}
  - {merge: Service/a, with: {spec.clusterIP: None}}
  - {merge: Service/a, with: {spec.clusterIP: "", spec.sessionAffinity: ClientIP}}
  - {create: Service/b, query: {dryRun: All}, with: {spec.type: NodePort}, only: [spec.type, spec.ipFamilies, spec.externalTrafficPolicy]}
an-operators-resource:
  - given: CustomResourceDefinition
    with:
      spec.names: {plural: widgets, kind: Widget, shortNames: [w<ns>], categories: [c<ns>]}
      spec.versions.0.subresources: {status: {}}
      spec.versions.0.schema.openAPIV3Schema.properties.status.properties.conditions:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [type]
        items: {type: object, required: [type, lastTransitionTime], properties: {type: {type: string}, status: {type: string, enum: ["True", "False"]}, lastTransitionTime: {type: string, format: date-time}}}
  - {get: Widget, until: {code: 200}, quiet: true}
  - {create: Widget/a, with: {metadata.finalizers: [plain], status.ready: 1}}
  - {merge: Widget/a/status, with: {status.conditions: [{type: Ready, status: "True", lastTransitionTime: null}]}}
  - {merge: Widget/a/status, with: {status.conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-02T03:04:05Z"}], metadata.labels.a: b}}
  - {kubectl: wait w<ns>/a --for=condition=Ready --timeout=10s, until: {returncode: 0}}
  - {kubectl: get c<ns>}
  - {delete: Widget/a, body: {propagationPolicy: Foreground}}
  - {merge: Widget/a, with: {spec.size: 2}}
  - {put: Widget/a, with: {metadata.finalizers: []}}
  - {put: Widget/a/status, from: Widget/a}
custom-lists-and-names:
  - {given: CustomResourceDefinition}
  - {get: Widget, until: {code: 200}, quiet: true}
  - {create: Widget, with: {metadata: {generateName: w-}}, query: {dryRun: All}}
  - {create: Widget/Bad_Name}
  - {create: Widget/a, with: {spec.size: 2.0}}
  - {create: Widget/b, with: {spec: null}}
  - {create: Widget/c, ns: <ns>-none}
  - {get: Widget, query: {limit: 1}}
  - {get: Widget, accept: PartialObjectMetadataList}
  - {get: Widget, query: {fieldSelector: spec.size=2}, message: true}
  - {merge: Widget/a/status, with: {status.ready: 1}}
  - {delete: Widget}
limits-and-updates:
  - {given: Pod/old}
  - {given: LimitRange/a, with: {spec.limits: [{type: Container, max: {cpu: "1"}, min: {memory: 10Mi}}]}}
  - {merge: Pod/old, with: {metadata.labels.a: b}, only: [metadata, spec.containers]}
  - {create: Pod/new, with: {spec.initContainers: [{name: i, image: i}]}, query: {dryRun: All}, only: [metadata.annotations, spec.initContainers, status.qosClass]}
  - {create: Deployment/a, with: {spec.template.spec.containers.0.resources.limits.cpu: "2"}, quiet: true}
  - {apply: Pod/applied, manager: m, only: [metadata.annotations, spec.containers]}
long-names:
  - {create: Job/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  - {create: StatefulSet/a.b}
  - {create: Service/1a}
  - {create: "Role/system:a b", only: [metadata]}
  - {create: Pod, with: {metadata: {generateName: Bad-}}}
  - {create: Job, with: {metadata: {generateName: j-}}, only: [metadata.generateName, spec.completions]}
  - {create: Namespace/a.b}
discovery-documents:
  - {get: /apis/apps}
  - {get: /apis/batch/v1, only: [kind, groupVersion, resources.0.shortNames, resources.1, resources.3]}
  - {get: /apis/policy/v1, only: [resources.0.verbs, resources.1]}
  - {get: /apis/autoscaling}
  - {get: /api/v1/namespaces/<ns>/status}
  - {get: /apis/extensions/v1beta1/namespaces/<ns>/ingresses, quiet: true}
  - {get: /version, only: [major, minor]}
