# What a pod may hold, and what an update may change.
pull-policy-follows-the-reference:
  - {create: Pod/a, with: {spec.containers: [{name: a, image: "host:5000/a"}, {name: b, image: Upper}, {name: c, image: "a:latest"}, {name: d, image: "a@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}]}, only: [spec.containers]}
  - {create: Pod/b, with: {spec.containers.0.image: " a"}, message: true}
pod-level-requests:
  - {create: Pod/a, with: {spec.resources.limits: {cpu: 2, memory: 1Gi}}, only: [spec.resources, status.qosClass]}
  - {create: Pod/b, with: {spec.resources.limits: {cpu: 2, memory: 1Gi}, spec.containers.0.resources.requests.cpu: 500m, spec.initContainers: [{name: s, image: a, restartPolicy: Always, resources: {requests: {cpu: 100m}}}, {name: i, image: a, resources: {requests: {cpu: 1}}}]}, only: [spec.resources, status.qosClass]}
  - {create: Pod/c, with: {spec.resources.requests.cpu: 1, spec.containers.0.resources.limits: {memory: 1Gi, hugepages-2Mi: 4Mi}}, only: [spec.resources, status.qosClass]}
  - {create: Pod/d, with: {spec.resources.limits.cpu: 1, spec.containers.0.resources.limits: {memory: 1Gi, hugepages-2Mi: 4Mi}}, only: [spec.resources]}
pod-level-faults:
  - {create: Pod/a, with: {spec.resources.requests.cpu: 1, spec.containers.0.resources.requests.cpu: 2}, message: true}
  - {create: Pod/a, with: {spec.resources.limits.cpu: 1, spec.containers.0.resources: {requests: {cpu: 1}, limits: {cpu: 2}}}, message: true}
  - {create: Pod/a, with: {spec.resources.limits.ephemeral-storage: 1Gi}}
huge-pages:
  - {create: Pod/a, with: {spec.containers.0.resources.limits: {hugepages-2Mi: 2Mi}}, message: true}
  - {create: Pod/a, with: {spec.containers.0.resources.limits: {cpu: 1, hugepages-2Mi: 3Mi}}, message: true}
container-ports:
  - {create: Pod/a, with: {spec.containers.0.ports: [{containerPort: 70000}, {name: a--b, containerPort: 1}, {protocol: tcp}]}, message: true}
  - {create: Pod/a, with: {spec.containers.0.ports: [{containerPort: 1, hostPort: 80}, {containerPort: 2, hostPort: 80}]}, message: true}
host-network-ports:
  - {create: Pod/a, with: {spec.hostNetwork: true, spec.containers.0.ports: [{containerPort: 1, hostPort: 2}]}, message: true}
  - {create: Deployment/a, with: {spec.template.spec.hostNetwork: true, spec.template.spec.containers.0.ports: [{containerPort: 1}]}, only: [spec.template.spec.containers]}
environment:
  - {create: Pod/a, with: {spec.containers.0.env: [{name: "a=b"}, {name: "1 fine"}, {name: c, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: d, valueFrom: {}}]}, message: true}
  - {create: Pod/a, with: {spec.containers.0.envFrom: [{}, {configMapRef: {}}]}, message: true}
downward-api:
  - {create: Pod/a, with: {spec.containers.0.env: [{name: a, valueFrom: {fieldRef: {fieldPath: spec.nope}}}, {name: b, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}, {name: c, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 2}}}]}, message: true}
probes:
  - {create: Pod/a, with: {spec.containers.0.livenessProbe: {successThreshold: 2}, spec.containers.0.readinessProbe: {exec: {}, tcpSocket: {port: 1}}}, message: true}
  - {create: Pod/b, with: {spec.containers.0.startupProbe: {grpc: {port: 9}}}, only: [spec.containers]}
lifecycle-hooks:
  - {create: Pod/a, with: {spec.containers.0.lifecycle: {postStart: {}, preStop: {sleep: {seconds: 31}}}}, message: true}
init-containers:
  - {create: Pod/a, with: {spec.initContainers: [{name: i, image: a, readinessProbe: {tcpSocket: {port: 1}}}, {name: j, image: a, restartPolicy: Never}]}, message: true}
  - {create: Pod/a, with: {spec.containers.0.restartPolicy: Always}, message: true}
volume-sources:
  - {create: Pod/a, with: {spec.volumes: [{name: a, emptyDir: {}, hostPath: {path: /a}}, {name: b, secret: {}}, {name: c, nfs: {server: a, path: b}}, {name: d}, {name: d}]}, message: true}
mounting-a-faulty-volume:
  - {create: Pod/a, with: {spec.volumes: [{name: a, configMap: {}}], spec.containers.0.volumeMounts: [{name: a, mountPath: /a, subPath: ../b}, {name: a, mountPath: /a}]}, message: true}
projected-volumes:
  - {create: Pod/a, with: {spec.serviceAccountName: a, spec.volumes: [{name: a, projected: {defaultMode: 1000, sources: [{serviceAccountToken: {path: t, expirationSeconds: 5}}, {secret: {name: a, items: [{key: a, path: /a}]}}]}}]}, message: true}
ephemeral-volumes:
  - {create: Pod/a, with: {spec.volumes: [{name: a, ephemeral: {}}, {name: b, ephemeral: {volumeClaimTemplate: {metadata: {name: a}, spec: {}}}}]}}
security-contexts:
  - {create: Pod/a, with: {spec.securityContext: {runAsUser: -1, sysctls: [{name: A, value: a}], seccompProfile: {type: Localhost}}}}
  - {create: Pod/a, with: {spec.containers.0.securityContext: {privileged: true, allowPrivilegeEscalation: false}}}
operating-systems:
  - {create: Pod/a, with: {spec.os.name: plan9}, message: true}
  - {create: Pod/a, with: {spec.os.name: windows, spec.hostPID: true, spec.securityContext.runAsUser: 1}}
user-namespaces:
  - {create: Pod/a, with: {spec.hostUsers: false, spec.hostNetwork: true, spec.hostPID: true}, message: true}
dns:
  - {create: Pod/a, with: {spec.dnsPolicy: None}, message: true}
  - {create: Pod/a, with: {spec.dnsConfig: {nameservers: [nope], options: [{}]}, spec.hostAliases: [{ip: nope}]}, message: true}
tolerations:
  - {create: Pod/a, with: {spec.tolerations: [{key: a, operator: Exists, value: b}, {value: a}, {key: a, effect: NoSchedule, tolerationSeconds: 1}, {key: a, operator: Lt}]}, message: true}
node-affinity:
  - {create: Pod/a, with: {spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt}, {key: a, operator: In, values: [a b]}], matchFields: [{key: spec.x, operator: In, values: [a]}]}]}, message: true}
pod-affinity:
  - {create: Pod/a, with: {spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0, podAffinityTerm: {matchLabelKeys: [a], namespaces: [A]}}]}, message: true}
topology-spread:
  - {create: Pod/a, with: {spec.topologySpreadConstraints: [{maxSkew: 0, topologyKey: a, whenUnsatisfiable: ScheduleAnyway, minDomains: 1}, {maxSkew: 1, topologyKey: a, whenUnsatisfiable: ScheduleAnyway, nodeTaintsPolicy: x}]}, message: true}
label-keys-become-requirements:
  - {create: Pod/a, with: {metadata.labels.rev: "1", spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [rev]}]}, only: [spec.topologySpreadConstraints]}
  - {create: Pod/b, with: {metadata.labels.rev: "1", spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {rev: "1"}}, matchLabelKeys: [rev]}]}, message: true}
resource-claims:
  - {create: Pod/a, with: {spec.resourceClaims: [{name: a}], spec.containers.0.resources.claims: [{name: b}]}}
gated-fields-are-dropped:
  - {create: Pod/a, with: {spec.hostnameOverride: a, spec.containers.0.lifecycle.stopSignal: SIGINT}, only: [spec]}
  - {create: Pod/b, with: {spec.volumes: [{name: a, image: {reference: a}}]}}
annotations-with-meaning:
  - {create: Pod/a, with: {metadata.annotations: {controller.kubernetes.io/pod-deletion-cost: "+1", kubernetes.io/config.mirror: a}}, message: true}
unqualified-finalizer:
  - {create: Pod/a, with: {metadata.finalizers: [mine]}, message: true}
deadline-only-shortens:
  - {given: Pod/a, with: {spec.activeDeadlineSeconds: 10}}
  - {merge: Pod/a, with: {spec.activeDeadlineSeconds: 11}, message: true}
  - {merge: Pod/a, with: {spec.activeDeadlineSeconds: null}}
  - {merge: Pod/a, with: {spec.activeDeadlineSeconds: 9}, only: [metadata.generation]}
tolerations-only-grow:
  - {given: Pod/a}
  - {jsonpatch: Pod/a, body: [{op: replace, path: /spec/tolerations/0/tolerationSeconds, value: 1}, {op: add, path: /spec/tolerations/-, value: {key: a}}], only: [spec.tolerations]}
  - {jsonpatch: Pod/a, body: [{op: remove, path: /spec/tolerations/2}], message: true}
gated-pod-narrows:
  - {given: Pod/a, with: {spec.schedulingGates: [{name: a}], spec.nodeSelector.a: b}}
  - {merge: Pod/a, with: {spec.nodeSelector.c: d, spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}, only: [spec.nodeSelector]}
  - {merge: Pod/a, with: {spec.nodeSelector.a: z}}
  - {merge: Pod/a, with: {spec.affinity: null}}
  - {merge: Pod/a, with: {spec.schedulingGates: [{name: b}]}, message: true}
equal-quantities-are-no-change:
  - {given: Pod/a, with: {spec.containers.0.resources.requests.memory: 1Ki}}
  - {put: Pod/a, with: {spec.containers.0.resources.requests.memory: "1024"}, quiet: true}
resize:
  - {given: Pod/a, with: {spec.containers.0.resources.requests.cpu: 1}}
  - {put: Pod/a/resize, with: {spec.containers.0.resources.requests.cpu: 2, spec.containers.0.image: b, metadata.labels.a: b}}
  - {put: Pod/a/resize, with: {spec.containers.0.resources: {}}}
  - {put: Pod/a/resize, with: {spec.containers.0.resources.requests.ephemeral-storage: 1Gi}}
ephemeral-containers:
  - {given: Pod/a}
  - {merge: Pod/a/ephemeralcontainers, with: {spec.ephemeralContainers: [{name: d, image: a, targetContainerName: app}]}, only: [spec.ephemeralContainers, metadata.generation]}
  - {merge: Pod/a/ephemeralcontainers, with: {spec.ephemeralContainers: [{name: app, image: a, ports: [{containerPort: 1}], targetContainerName: x}]}}
  - {create: Pod/b, with: {spec.ephemeralContainers: [{name: d, image: a}]}, message: true}
status-addresses:
  - {given: Pod/a}
  - {merge: Pod/a/status, with: {status.podIP: nope}}
  - {merge: Pod/a/status, with: {status.qosClass: Guaranteed}, message: true}
  - {merge: Pod/a/status, with: {status.podIP: 192.0.2.1}, only: [status]}
ended-containers-stay-ended:
  - {given: Pod/a, with: {spec.restartPolicy: Never}}
  - {merge: Pod/a/status, with: {status.containerStatuses: [{name: app, state: {terminated: {exitCode: 1}}}]}, quiet: true}
  - {merge: Pod/a/status, with: {status.containerStatuses: [{name: app, state: {running: {}}}]}, message: true}
pod-template:
  - {create: PodTemplate/a}
  - {merge: PodTemplate/a, with: {template.spec.hostname: a}, only: [metadata.generation]}
  - {delete: PodTemplate/a, only: [kind]}
app-armor-annotation:
  - {create: Pod/a, with: {metadata.annotations: {container.apparmor.security.beta.kubernetes.io/app: localhost/a}}, only: [spec.containers]}
init-restart-policy-needs-a-gate:
  - {create: Pod/a, with: {spec.initContainers: [{name: i, image: a, restartPolicy: Never}]}, only: [spec.initContainers]}
