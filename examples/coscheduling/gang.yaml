# Four pods of 6 CPUs, all or nothing. On three nodes of 8 CPUs none of them runs.
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: train
spec:
  minMember: 4
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: train
spec:
  replicas: 4
  selector:
    matchLabels: {scheduling.x-k8s.io/pod-group: train}
  template:
    metadata:
      labels: {scheduling.x-k8s.io/pod-group: train}
    spec:
      containers:
        - name: worker
          image: worker:1
          resources:
            requests: {cpu: 6}
