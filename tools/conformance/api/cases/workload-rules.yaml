# Workloads and budgets: defaults, faults, and what an update may change.
rolling-update-bounds:
  - {create: Deployment/a, with: {spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}, message: true}
  - {create: Deployment/a, with: {spec.strategy.rollingUpdate: {maxSurge: x, maxUnavailable: 101%}}, message: true}
  - {create: Deployment/a, with: {spec.strategy: {type: Recreate, rollingUpdate: {}}}, message: true}
progress-deadline:
  - {create: Deployment/a, with: {spec.minReadySeconds: 600}, message: true}
selectors:
  - {create: Deployment/a, with: {spec.selector: {}}}
  - {create: ReplicaSet/a, with: {spec.selector: null}}
  - {create: DaemonSet/a, with: {spec.selector: null}}
  - {create: StatefulSet/a, with: {spec.selector.matchExpressions: [{key: a, operator: Nope}]}}
long-running-templates:
  - {create: ReplicaSet/a, with: {spec.template.spec.activeDeadlineSeconds: 1}, message: true}
  - {create: DaemonSet/a, with: {spec.template.spec.restartPolicy: Never}, message: true}
status-counts:
  - {given: Deployment/a}
  - {merge: Deployment/a/status, with: {status: {replicas: 1, readyReplicas: 2, availableReplicas: 3}}, message: true}
  - {merge: Deployment/a/status, with: {status: {replicas: 1, terminatingReplicas: 1}, metadata.labels.a: b}, only: [status, metadata]}
daemon-set-template-generation:
  - {create: DaemonSet/a, only: [metadata]}
  - {merge: DaemonSet/a, with: {spec.minReadySeconds: 1}, only: [metadata]}
  - {merge: DaemonSet/a, with: {spec.template.spec.hostname: a}, only: [metadata]}
daemon-set-surge:
  - {create: DaemonSet/a, with: {spec.updateStrategy.rollingUpdate.maxSurge: 1}, message: true}
  - {create: DaemonSet/b, with: {spec.updateStrategy.type: OnDelete}, only: [spec.updateStrategy]}
stateful-set-strategy:
  - {create: StatefulSet/a, with: {spec.updateStrategy.type: RollingUpdate}, only: [spec.updateStrategy]}
  - {create: StatefulSet/b, with: {spec.updateStrategy.rollingUpdate.maxUnavailable: 2}, only: [spec.updateStrategy]}
  - {create: StatefulSet/c.d, with: {spec.podManagementPolicy: x}}
stateful-set-claims:
  - {create: StatefulSet/a, with: {spec.template.spec.containers.0.volumeMounts: [{name: d, mountPath: /d}], spec.volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}, only: [spec.volumeClaimTemplates]}
  - {merge: StatefulSet/a, with: {spec.serviceName: b}, message: true}
  - {create: StatefulSet/b, with: {spec.volumeClaimTemplates: [{metadata: {name: d}}]}}
replication-controller:
  - {given: ReplicationController/a}
  - {merge: ReplicationController/a, with: {spec.selector.b: c, spec.template.metadata.labels.b: c}, only: [metadata, spec.selector]}
  - {create: ReplicationController/b, with: {spec.template: null}}
  - {delete: ReplicationController/a, only: [metadata.finalizers]}
controller-revision:
  - {create: ControllerRevision/a}
  - {put: ControllerRevision/a, with: {data.a: c}}
job-labels:
  - {create: Job/a, with: {spec.template.metadata.labels.a: b}, only: [metadata.labels, spec.template.metadata]}
  - {create: Job/b, with: {metadata.labels.c: d}, only: [metadata.labels]}
job-selector:
  - {create: Job/a, with: {spec.selector.matchLabels.a: b}}
  - {create: Job/a, with: {spec.manualSelector: true}}
  - {create: Job/b, with: {spec.manualSelector: true, spec.selector.matchLabels.a: b, spec.template.metadata.labels.a: b}}
job-parallelism-alone:
  - {create: Job/a, with: {spec.parallelism: 2}, only: [spec.completions, spec.parallelism]}
indexed-job:
  - {create: Job/a, with: {spec.completionMode: Indexed, spec.parallelism: 2}, message: true}
  - {create: Job/a, with: {spec.completionMode: Indexed, spec.completions: 2, spec.backoffLimitPerIndex: 1}, only: [spec.backoffLimit]}
  - {merge: Job/a, with: {spec.completions: 3}}
  - {merge: Job/a, with: {spec.completions: 3, spec.parallelism: 3}, only: [metadata.generation]}
pod-failure-policy:
  - {create: Job/a, with: {spec.podFailurePolicy.rules: [{action: FailIndex, onExitCodes: {operator: In, values: [2, 0]}}, {action: Ignore}]}}
  - {create: Job/b, with: {spec.podFailurePolicy.rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}, only: [spec.podFailurePolicy, spec.podReplacementPolicy]}
success-policy:
  - {create: Job/a, with: {spec.completionMode: Indexed, spec.completions: 3, spec.successPolicy.rules: [{succeededIndexes: 1-3}, {succeededCount: 4}, {}]}, message: true}
suspended-job-can-be-placed:
  - {given: Job/a, with: {spec.suspend: true}}
  - {merge: Job/a, with: {spec.template.spec.nodeSelector.a: b, spec.suspend: false}, only: [metadata.generation]}
  - {merge: Job/a, with: {spec.template.spec.nodeSelector.a: c}}
job-status:
  - {given: Job/a}
  - {merge: Job/a/status, with: {status.conditions: [{type: Complete, status: "True"}]}}
  - {merge: Job/a/status, with: {status.conditions: [{type: Failed, status: "True"}], status.active: 1}}
  - {merge: Job/a/status, with: {status.succeeded: 2}, quiet: true}
  - {merge: Job/a/status, with: {status.succeeded: 1}}
  - {get: Job, query: {fieldSelector: status.successful=2}, only: [items.0.metadata.name]}
cron-schedules:
  - {create: CronJob/a, with: {spec.schedule: "* * * *"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "* * * * 7"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "5-1 * * * *"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "*/0 * * * *"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "* * L * *"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "@reboot"}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "@every 90m"}, quiet: true}
  - {create: CronJob/b, with: {spec.schedule: "1/5 0,12 ? Jan-mar MON"}, quiet: true}
cron-time-zones:
  - {create: CronJob/a, with: {spec.timeZone: Mars/Base}, message: true}
  - {create: CronJob/a, with: {spec.timeZone: Local}, message: true}
  - {create: CronJob/a, with: {spec.schedule: "TZ=UTC 0 3 * * *"}, message: true}
  - {create: CronJob/a, with: {spec.timeZone: Asia/Tokyo}, quiet: true}
cron-job-name-and-selector:
  - {create: CronJob/aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeefff, with: {spec.jobTemplate.spec.selector: {}}}
budgets:
  - {create: PodDisruptionBudget/a, with: {spec.maxUnavailable: 1}}
  - {create: PodDisruptionBudget/a, with: {spec.minAvailable: 101%, spec.unhealthyPodEvictionPolicy: x}, message: true}
  - {create: "PodDisruptionBudget/Any:Name", quiet: true}
autoscaler-versions:
  - {create: AutoscalerV1/a, with: {spec.targetCPUUtilizationPercentage: 50}}
  - {get: Autoscaler/a}
  - {create: Autoscaler/b}
  - {get: AutoscalerV1/b}
autoscaler-keeps-what-v1-lacks:
  - {given: Autoscaler/a, with: {spec.metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}, {type: Pods, pods: {metric: {name: a}, target: {type: AverageValue, averageValue: 1}}}], spec.behavior: {}}}
  - {merge: AutoscalerV1/a, with: {spec.maxReplicas: 5}, only: [spec]}
  - {get: Autoscaler/a}
autoscaler-faults:
  - {create: Autoscaler/a, with: {spec.minReplicas: 4, spec.metrics: [{type: Resource}]}, message: true}
