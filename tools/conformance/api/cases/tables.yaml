# The cells of each kind's Table. Times are left out, or within the last two minutes, so that ages can be masked.
pod-starting-up:
  - given: Pod/a
    with:
      spec.nodeName: node-1
      spec.readinessGates: [{conditionType: example.com/a}, {conditionType: example.com/b}]
      spec.initContainers: [{name: one, image: a}, {name: side, image: a, restartPolicy: Always}, {name: two, image: a}]
  - merge: Pod/a/status
    quiet: true
    with:
      status.conditions: [{type: example.com/a, status: "True"}]
      status.initContainerStatuses:
        - &done {name: one, restartCount: 2, state: {terminated: {exitCode: 0}}}
        - &side {name: side, restartCount: 1, started: true, ready: true, state: {running: {}}}
        - {name: two, state: {waiting: {reason: PodInitializing}}}
  - &pods {get: Pod, accept: Table, query: &cells {includeObject: None}}
  - {merge: Pod/a/status, quiet: true, with: {status.initContainerStatuses: [*done, *side, {name: two, state: {terminated: {exitCode: 1, signal: 9}}}]}}
  - *pods
  - merge: Pod/a/status
    quiet: true
    with:
      status: {phase: Running, podIP: 192.0.2.4, containerStatuses: [{name: app, ready: true, restartCount: 3, state: {running: {}}}]}
      status.initContainerStatuses: [*done, *side, {name: two, state: {terminated: {exitCode: 0}}}]
  - *pods
pod-in-trouble:
  - {given: Pod/a, with: &two {spec.nodeName: node-1, spec.containers: [{name: a, image: a}, {name: b, image: b}]}}
  - {merge: Pod/a/status, quiet: true, with: {status.containerStatuses: [{name: a, state: {waiting: {reason: CrashLoopBackOff}}}, {name: b, state: {terminated: {exitCode: 3}}}]}}
  - {given: Pod/b, with: *two}
  - {merge: Pod/b/status, quiet: true, with: {status.containerStatuses: [&completed {name: a, state: {terminated: {exitCode: 0, reason: Completed}}}, {name: b, ready: true, state: {running: {}}}]}}
  - {given: Pod/c, with: *two}
  - {merge: Pod/c/status, quiet: true, with: {status: {phase: Failed, containerStatuses: [*completed, {name: b, state: {terminated: {exitCode: 1, reason: Error}}}]}}}
  - {given: Pod/d, with: *two}
  - {merge: Pod/d/status, quiet: true, with: {status: {phase: Failed, reason: Evicted}}}
  - {given: Pod/e, with: *two}
  - {merge: Pod/e/status, quiet: true, with: {status: {phase: Succeeded, containerStatuses: [*completed]}}}
  - {given: Pod/f, with: {spec.schedulingGates: [{name: wait}]}}
  - *pods
configuration:
  - {given: Secret/a, with: {stringData: {a: b, c: d}}}
  - {get: Secret, accept: Table, query: *cells}
  - {given: ServiceAccount/a, with: {secrets: [{name: a}]}}
  - {get: ServiceAccount/a, accept: Table, query: *cells}
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {pods: "3", cpu: "2", limits.memory: 1Gi}, used: {cpu: 500m}}}}
  - {get: ResourceQuota, accept: Table, query: *cells}
  - {given: Lease/a, with: {spec.holderIdentity: me}}
  - {get: Lease, accept: Table, query: *cells}
  - {given: RuntimeClass/<ns>}
  - {get: RuntimeClass/<ns>, accept: Table, query: *cells}
  - {given: PriorityClass/<ns>}
  - {get: PriorityClass/<ns>, accept: Table, query: *cells}
  - {get: Namespace/<ns>, accept: Table, query: *cells}
events:
  - {given: Event/a, with: {source: {component: kubelet, host: node-1}, count: 4, involvedObject.fieldPath: spec}}
  - {get: Event, accept: Table, query: *cells}
  - {get: EventsEvent, accept: Table, query: *cells}
services:
  - {given: Service/a, with: {spec.clusterIP: None, spec.ports: [{name: a, port: 80}, {name: b, port: 53, protocol: UDP}]}}
  - {given: Service/b, with: {spec: {type: ExternalName, externalName: db.example.com}}}
  - {get: Service, accept: Table, query: *cells}
  - post: /api/v1/namespaces/<ns>/endpoints
    quiet: true
    body: {metadata: {name: a}, subsets: [{addresses: [{ip: 192.0.2.1}, {ip: 192.0.2.2}], ports: [{name: a, port: 80}, {name: b, port: 81}]}]}
  - {get: /api/v1/namespaces/<ns>/endpoints/a, accept: Table, query: *cells}
  - post: /apis/discovery.k8s.io/v1/namespaces/<ns>/endpointslices
    quiet: true
    body: {metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}]}
  - {get: /apis/discovery.k8s.io/v1/namespaces/<ns>/endpointslices, accept: Table, query: *cells}
networking:
  - post: /apis/networking.k8s.io/v1/namespaces/<ns>/ingresses
    quiet: true
    body: {metadata: {name: a}, spec: {ingressClassName: x, tls: [{}], rules: [{host: a.io}, {}, {host: b.io}, {host: c.io}, {host: d.io}]}}
  - {get: /apis/networking.k8s.io/v1/namespaces/<ns>/ingresses, accept: Table, query: *cells}
  - {post: /apis/networking.k8s.io/v1/namespaces/<ns>/networkpolicies, quiet: true, body: {metadata: {name: a}, spec: {podSelector: {}}}}
  - {get: /apis/networking.k8s.io/v1/namespaces/<ns>/networkpolicies, accept: Table, query: *cells}
  - post: /apis/networking.k8s.io/v1/ingressclasses
    quiet: true
    body:
      metadata: {name: <ns>, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
      spec: {controller: example.com/x, parameters: {apiGroup: example.com, kind: Tuning, name: fast}}
  - {get: /apis/networking.k8s.io/v1/ingressclasses/<ns>, accept: Table, query: *cells}
  - {delete: /apis/networking.k8s.io/v1/ingressclasses/<ns>, quiet: true}
workloads:
  - {given: StatefulSet/a}
  - {get: StatefulSet, accept: Table, query: *cells}
  - {given: DaemonSet/a, with: {spec.template.spec.nodeSelector: {b: c, a: d}}}
  - {get: DaemonSet, accept: Table, query: *cells}
  - {given: ReplicationController/a}
  - {get: ReplicationController, accept: Table, query: *cells}
  - {given: CronJob/a, with: {spec.timeZone: Etc/UTC}}
  - {get: CronJob, accept: Table, query: *cells}
  - {given: Job/a, with: {spec.parallelism: 3}}
  - {get: Job, accept: Table, query: *cells}
  - {given: PodDisruptionBudget/a}
  - {get: PodDisruptionBudget, accept: Table, query: *cells}
  - post: /apis/apps/v1/namespaces/<ns>/controllerrevisions
    quiet: true
    body: {metadata: {name: a, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: a, uid: x, controller: true}]}, revision: 2, data: {}}
  - {get: /apis/apps/v1/namespaces/<ns>/controllerrevisions, accept: Table, query: *cells}
autoscalers:
  - post: /apis/autoscaling/v2/namespaces/<ns>/horizontalpodautoscalers
    quiet: true
    body:
      metadata: {name: a}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
        maxReplicas: 4
        metrics:
          - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
          - {type: External, external: {metric: {name: depth}, target: {type: AverageValue, averageValue: "5"}}}
          - {type: Pods, pods: {metric: {name: rate}, target: {type: AverageValue, averageValue: 1k}}}
  - {get: /apis/autoscaling/v2/namespaces/<ns>/horizontalpodautoscalers, accept: Table, query: *cells}
  - {get: /apis/autoscaling/v1/namespaces/<ns>/horizontalpodautoscalers, accept: Table, query: *cells}
storage:
  - {given: PersistentVolume/<ns>, with: {spec.accessModes: [ReadWriteMany, ReadWriteOnce], spec.claimRef: {namespace: x, name: a}}}
  - {get: PersistentVolume/<ns>, accept: Table, query: *cells}
  - {given: PersistentVolumeClaim/a, with: {spec.storageClassName: fast}}
  - {given: PersistentVolumeClaim/b, with: {spec.storageClassName: "", spec.volumeName: v}}
  - {get: PersistentVolumeClaim, accept: Table, query: *cells}
  - {given: StorageClass/<ns>, with: {metadata.annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
  - {get: StorageClass/<ns>, accept: Table, query: *cells}
  - {given: CSIDriver/<ns>}
  - {get: CSIDriver/<ns>, accept: Table, query: *cells}
  - {given: CSINode/<ns>}
  - {get: CSINode/<ns>, accept: Table, query: *cells}
devices:
  - {given: ResourceClaim/a}
  - {get: ResourceClaim, accept: Table, query: *cells}
  - {given: ResourceSlice/<ns>}
  - {get: ResourceSlice/<ns>, accept: Table, query: *cells}
role-bindings:
  - post: /apis/rbac.authorization.k8s.io/v1/namespaces/<ns>/rolebindings
    quiet: true
    body:
      metadata: {name: a}
      roleRef: {kind: Role, name: a}
      subjects: [{kind: User, name: u}, {kind: User, name: v}, {kind: ServiceAccount, name: s, namespace: x}]
  - {get: /apis/rbac.authorization.k8s.io/v1/namespaces/<ns>/rolebindings, accept: Table, query: *cells}
