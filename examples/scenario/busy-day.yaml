# A web service and batch work share six nodes for a day, through a peak, a drain and a failure.
#   kubesim run -f examples/scenario/busy-day.yaml --report day.html
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: serving}
value: 1000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
---
apiVersion: kubesim.io/v1
kind: Scenario
metadata: {name: busy-day}
spec:
  duration: 24h
  steps:
    - create:
        count: 6
        labels: {topology.kubernetes.io/zone: [a, b, c]}
        object:
          apiVersion: v1
          kind: Node
          metadata: {name: node}
          status: {capacity: {cpu: 8, memory: 32Gi, pods: 110}}
    - create:
        object:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 6
            selector: {matchLabels: {app: web}}
            template:
              metadata:
                labels: {app: web}
                annotations: {kubesim.io/start-delay: 20s}
              spec:
                priorityClassName: serving
                containers:
                  - {name: web, image: web:1, resources: {requests: {cpu: 1, memory: 2Gi}}}
    - name: batch work
      create:
        rate: 20/h
        for: 20h
        runFor: [10m, 1h]
        object:
          apiVersion: v1
          kind: Pod
          metadata: {name: batch, labels: {app: batch}}
          spec:
            containers:
              - {name: work, image: batch:1, resources: {requests: {cpu: 2, memory: 4Gi}}}
    - name: the peak
      at: 9h
      scale: {kind: Deployment, name: web, replicas: 24}
    - after: 1m
      expect: {selector: app=web, ready: 24}
    - at: 12h
      drain: {name: node-1}
    - after: 30m
      uncordon: {name: node-1}
    - at: 15h
      fail: {name: node-2}
    - after: 10m
      expect: {selector: app=web, ready: 24}
    - at: 16h
      recover: {name: node-2}
    - at: 18h
      scale: {kind: Deployment, name: web, replicas: 6}
  expect:
    - {selector: app=web, ready: 6, longestWait: 10s}
    - {pending: 0}
