# Does packing free nodes, and what does it cost in zone balance? In this folder:
#   kubesim compare -f workload.yaml --scheduler-config spread.yaml --scheduler-config pack.yaml
apiVersion: kubesim.io/v1
kind: Scenario
metadata: {name: arrivals}
spec:
  steps:
    - create:
        count: 9
        labels:
          topology.kubernetes.io/zone: [a, b, c]
          node.kubernetes.io/instance-type: [medium]
        object:
          apiVersion: v1
          kind: Node
          metadata: {name: medium}
          status: {capacity: {cpu: 8, memory: 32Gi, pods: 110}}
    - create:
        count: 3
        labels:
          topology.kubernetes.io/zone: [a, b, c]
          node.kubernetes.io/instance-type: [large]
        object:
          apiVersion: v1
          kind: Node
          metadata: {name: large}
          status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}}
    - create:
        rate: 1/m
        for: 2h
        runFor: [20m, 1h]
        object:
          apiVersion: v1
          kind: Pod
          metadata: {name: task}
          spec:
            containers:
              - {name: work, image: task:1, resources: {requests: {cpu: 1, memory: 3Gi}}}
  expect:
    - {pending: 0}
