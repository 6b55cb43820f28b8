# Quotas, limit ranges, budgets and reviews. No controller runs, so cases write each status themselves.
# The reference admits from a cache, so a dry run with `until` waits for a quota to be noticed.
quota-charges-pods:
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {pods: "5", cpu: "1", limits.memory: 1Gi}, used: {pods: "0", cpu: "0", limits.memory: "0"}}}}
  - &noticed {create: Pod/z, query: {dryRun: All}, until: {code: 403}, message: true}
  - {create: Pod/a, quiet: true, with: {spec.containers.0.resources: {requests: {cpu: 600m}, limits: {memory: 768Mi}}}}
  - {get: ResourceQuota/a, only: [status]}
  - {create: Pod/b, message: true, with: {spec.containers.0.resources: {requests: {cpu: 600m}, limits: {memory: 768Mi}}}}
quota-adds-up-init-containers-and-sidecars:
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {requests.cpu: "1", requests.example.com/gpu: "1"}, used: {requests.cpu: "0", requests.example.com/gpu: "0"}}}}
  - *noticed
  - create: Pod/a
    message: true
    with:
      spec.containers.0.resources: {requests: {cpu: 100m}, limits: {example.com/gpu: 2}}
      spec.initContainers:
        - {name: side, image: a, restartPolicy: Always, resources: {requests: {cpu: 300m}}}
        - {name: init, image: a, resources: {requests: {cpu: 900m}}}
  - {create: Pod/b, quiet: true, with: {spec.resources.requests.cpu: 700m}}
  - {get: ResourceQuota/a, only: [status.used]}
quota-without-usage-refuses:
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status.hard: {pods: "5", count/pods: "5", secrets: "1"}}}
  - *noticed
  - {create: ConfigMap/a, quiet: true}
quota-without-status-admits:
  - {given: ResourceQuota/a, with: {spec.hard.pods: "0"}}
  - {create: Pod/a, quiet: true}
quota-scopes:
  - {given: ResourceQuota/a, with: {spec: {hard: {pods: "0"}, scopes: [BestEffort, NotTerminating]}}}
  - &no-pods {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {pods: "0"}, used: {pods: "0"}}}}
  - *noticed
  - {create: Pod/a, quiet: true, with: {spec.containers.0.resources.requests.cpu: 1m}}
  - {create: Pod/b, quiet: true, with: {spec.activeDeadlineSeconds: 5}}
quota-scope-selector:
  - {given: ResourceQuota/a, with: {spec.scopeSelector.matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [system-node-critical]}]}}
  - *no-pods
  - *noticed
  - {create: Pod/a, quiet: true, with: {spec.priorityClassName: system-node-critical}}
  - {create: Pod/b, message: true, with: {spec.priorityClassName: system-cluster-critical}}
quota-follows-a-pod-into-its-scope:
  - {given: Pod/a}
  - {given: ResourceQuota/a, with: {spec.scopes: [Terminating]}}
  - *no-pods
  - {create: Pod/z, with: {spec.activeDeadlineSeconds: 5}, query: {dryRun: All}, until: {code: 403}}
  - {merge: Pod/a, with: {metadata.labels.a: b}, quiet: true}
  - {merge: Pod/a, with: {spec.activeDeadlineSeconds: 5}, message: true}
quota-counts-objects:
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {count/deployments.apps: "1", configmaps: "0"}, used: {count/deployments.apps: "0", configmaps: "0"}}}}
  - {create: ConfigMap/a, query: {dryRun: All}, until: {code: 403}, message: true}
  - {create: Deployment/a, query: {dryRun: All}, quiet: true}
  - {create: Deployment/a, quiet: true}
  - {create: Deployment/b, message: true}
quota-on-services:
  - {given: Service/a}
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {services: "1", services.nodeports: "0"}, used: {services: "1", services.nodeports: "0"}}}}
  - {create: Service/b, query: {dryRun: All}, until: {code: 403}, message: true}
  - {merge: Service/a, with: {spec.type: NodePort}, message: true}
  - {merge: Service/a, with: {metadata.labels.a: b}, quiet: true}
quota-on-a-storage-class:
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {fast.storageclass.storage.k8s.io/requests.storage: 500Mi}, used: {fast.storageclass.storage.k8s.io/requests.storage: "0"}}}}
  - {create: PersistentVolumeClaim/a, with: {spec.storageClassName: fast}, query: {dryRun: All}, until: {code: 403}, message: true}
  - {create: PersistentVolumeClaim/a, with: {spec.storageClassName: slow}, quiet: true}
quota-on-resize:
  - {given: Pod/a, with: {spec.containers.0.resources.requests.cpu: 500m}}
  - {given: ResourceQuota/a}
  - {merge: ResourceQuota/a/status, quiet: true, with: {status: {hard: {cpu: "1"}, used: {cpu: 500m}}}}
  - *noticed
  - {strategic: Pod/a/resize, with: {spec.containers: [{name: app, resources: {requests: {cpu: "2"}}}]}, message: true}
  - {strategic: Pod/a/resize, with: {spec.containers: [{name: app, resources: {requests: {cpu: 800m}}}]}, only: [spec.containers]}
  - {get: ResourceQuota/a, only: [status.used]}
limit-range-ratio:
  - {given: LimitRange/a, with: {spec.limits: [{type: Container, maxLimitRequestRatio: {cpu: "2"}}]}}
  - {create: Pod/a, message: true}
  - {create: Pod/a, message: true, with: {spec.containers.0.resources: {requests: {cpu: 300m}, limits: {cpu: "1"}}}}
  - {create: Pod/a, quiet: true, with: {spec.containers.0.resources: {requests: {cpu: 500m}, limits: {cpu: "1"}}}}
limit-range-pod-minimum:
  - {given: LimitRange/a, with: {spec.limits: [{type: Pod, min: {cpu: 500m}}, {type: PersistentVolumeClaim, min: {storage: 2Gi}}]}}
  - {create: Pod/a, message: true}
  - {create: Pod/a, message: true, with: {spec.containers.0.resources.requests.cpu: 100m}}
  - {create: Pod/a, quiet: true, with: {spec.resources.requests.cpu: "1"}}
  - {create: PersistentVolumeClaim/a, message: true}
claim-grows-only-where-allowed:
  - {given: PersistentVolumeClaim/a, with: {spec.storageClassName: <ns>}}
  - {merge: PersistentVolumeClaim/a/status, with: {status.phase: Bound}, quiet: true}
  - {merge: PersistentVolumeClaim/a, with: {spec.resources.requests.storage: 2Gi}, message: true}
  - {given: StorageClass/<ns>, with: {allowVolumeExpansion: true}}
  - {merge: PersistentVolumeClaim/a, with: {spec.resources.requests.storage: 2Gi}, until: {code: 200}, only: [spec]}
eviction-of-unready-pod:
  - &bound {given: Pod/a, with: {spec.nodeName: node-1, metadata.labels.app: web}}
  - {merge: Pod/a/status, with: {status.phase: Running}, quiet: true}
  - {given: PodDisruptionBudget/a}
  - {merge: PodDisruptionBudget/a/status, quiet: true, with: {status: {observedGeneration: 1, currentHealthy: 0, desiredHealthy: 1}}}
  - &evict {post: Pod/a/eviction, from: Eviction/a, message: true}
  - {merge: PodDisruptionBudget/a/status, quiet: true, with: {status.currentHealthy: 1}}
  - *evict
  - {get: PodDisruptionBudget/a, only: [status]}
eviction-spends-the-last-disruption:
  - *bound
  - {merge: Pod/a/status, with: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}, quiet: true}
  - {given: PodDisruptionBudget/a}
  - {merge: PodDisruptionBudget/a/status, quiet: true, with: {status: {observedGeneration: 1, disruptionsAllowed: 1}}}
  - {post: Pod/a/eviction, from: Eviction/a, query: {dryRun: All}}
  - {get: PodDisruptionBudget/a, only: [status]}
  - *evict
  - {get: PodDisruptionBudget/a, only: [status]}
eviction-preconditions:
  - *bound
  - {post: Pod/a/eviction, from: Eviction/b, message: true}
  - {get: Pod/a, only: [status], as: a}
  - {post: Pod/a/eviction, from: Eviction/a, with: {apiVersion: policy/v1beta1, deleteOptions.preconditions.resourceVersion: <a.metadata.resourceVersion>}}
scale-by-each-patch:
  - {given: Deployment/a}
  - {jsonpatch: Deployment/a/scale, body: [{op: replace, path: /spec/replicas, value: 4}]}
  - {strategic: Deployment/a/scale, with: {spec.replicas: 5}, query: {dryRun: All}}
  - {apply: Deployment/a/scale, from: Scale/a, with: {spec.replicas: 6}, manager: m, query: {force: true}}
  - {merge: Deployment/a/scale, with: {spec.replicas: many}}
  - {get: Deployment/a, only: [spec.replicas, metadata.generation]}
ephemeral-containers:
  - {given: Pod/a}
  - {strategic: Pod/a/ephemeralcontainers, with: {spec.ephemeralContainers: [{name: debug, image: "a:1"}], metadata.labels.a: b}, only: [spec.ephemeralContainers, metadata]}
  - {merge: Pod/a/ephemeralcontainers, with: {spec.ephemeralContainers: null}}
token-requests:
  - {given: ServiceAccount/a}
  - {post: ServiceAccount/a/token, body: {spec: {audiences: [x]}}, only: [kind, spec, status.expirationTimestamp], as: issued}
  - {post: /apis/authentication.k8s.io/v1/tokenreviews, body: {spec: {token: <issued.status.token>, audiences: [x]}}, only: &holder [status.authenticated, status.user.username, status.user.groups, status.audiences]}
  - {post: /apis/authentication.k8s.io/v1/tokenreviews, body: {spec: {token: nonsense}}, only: *holder}
  - {post: ServiceAccount/a/token, body: {spec: {expirationSeconds: 60}}}
  - {post: ServiceAccount/none/token, body: {spec: {}}}
access-reviews:
  - {post: /apis/authorization.k8s.io/v1/selfsubjectaccessreviews, body: {spec: {resourceAttributes: {verb: get, resource: pods}}}}
  - {post: /apis/authorization.k8s.io/v1/selfsubjectaccessreviews, body: {spec: {}}}
  - {post: /apis/authorization.k8s.io/v1/subjectaccessreviews, body: {spec: {nonResourceAttributes: {verb: get, path: /}}}}
  - {post: /apis/authorization.k8s.io/v1/namespaces/<ns>/localsubjectaccessreviews, body: {spec: {groups: ["system:masters"], resourceAttributes: {namespace: <ns>}}}}
  - {get: /apis/authorization.k8s.io/v1/subjectaccessreviews}
  - {kubectl: auth can-i create deployments}
containers-of-a-missing-pod:
  - {get: Pod/none/log}
  - {kubectl: exec none -- ls, message: true}
signing-request-approval:
  - post: /apis/certificates.k8s.io/v1/certificatesigningrequests
    quiet: true
    body:
      metadata: {name: <ns>}
      spec:
        signerName: example.com/signer
        usages: [client auth]
        request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBQndJb05JTWpsTG5NVmtzL2ZFYgp2SWlrSnk1WVNwWndaVTBTRzRvTHZlWm9vQUF3QlFZREsyVndBMEVBeDdleXduM1F4cXBUR25KaUZQN0NSbHhCCmZkOHR4TUNoVTBuUE10bVU3K1JoKzZRaXZQcmxUZ0ZNQ1kxZElscTdRQXNFazA0V05nY0V6R0h2Y1g3ekRnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
  - {kubectl: certificate approve <ns>}
  - {get: /apis/certificates.k8s.io/v1/certificatesigningrequests/<ns>, only: [status]}
  - {delete: /apis/certificates.k8s.io/v1/certificatesigningrequests/<ns>, quiet: true}
default-ingress-class:
  - post: /apis/networking.k8s.io/v1/ingressclasses
    quiet: true
    body: {metadata: {name: <ns>, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: example.com/x}}
  - post: /apis/networking.k8s.io/v1/namespaces/<ns>/ingresses
    body: {metadata: {name: a}, spec: {rules: [{host: a.io}]}}
    query: {dryRun: All}
    until: {body.spec.ingressClassName: <ns>}
    only: [spec]
  - {delete: /apis/networking.k8s.io/v1/ingressclasses/<ns>, quiet: true}
