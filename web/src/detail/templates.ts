const indented = (text: string, depth: number) => text.replace(/^(?=.)/gm, " ".repeat(depth));

const CONTAINERS = `containers:
  - name: app
    image: example.com/app:1.0
    resources:
      requests:
        cpu: 500m
        memory: 1Gi
`;

const head = (apiVersion: string, kind: string, name: string, namespaced = true) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  ${name}\n${namespaced ? "  namespace: default\n" : ""}`;

const workload = (
  kind: string,
  name: string,
  replicas: string,
  rules = "",
) => `${head("apps/v1", kind, `name: ${name}`)}spec:
${replicas}  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
${indented(rules + CONTAINERS, 6)}`;

export const node = (name: string, zone: string) => `${head("v1", "Node", `name: ${name}`, false)}  labels:
    kubernetes.io/hostname: ${name}
    topology.kubernetes.io/zone: ${zone}
status:
  capacity:
    cpu: "8"
    memory: 32Gi
    pods: "110"
`;

const SPREAD = `topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: DoNotSchedule
    labelSelector:
      matchLabels:
        app: spread
`;

const APART = `affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            app: apart
`;

const STORAGE = "accessModes: [ReadWriteOnce]\n  storageClassName: standard";

export const TEMPLATES = {
  Pod: `${head("v1", "Pod", "generateName: pod-")}spec:\n${indented(CONTAINERS, 2)}`,
  Node: node("new-node", "zone-a"),
  Deployment: workload("Deployment", "shop", "  replicas: 8\n"),
  "Deployment spread over zones": workload("Deployment", "spread", "  replicas: 6\n", SPREAD),
  "Deployment with one pod a node": workload("Deployment", "apart", "  replicas: 7\n", APART),
  StatefulSet: workload("StatefulSet", "store", "  replicas: 3\n"),
  DaemonSet: workload("DaemonSet", "agent", ""),
  Job: `${head("batch/v1", "Job", "generateName: job-")}spec:
  completions: 4
  parallelism: 2
  template:
    metadata:
      annotations:
        kubesim.io/run-for: 30s
    spec:
      restartPolicy: Never
${indented(CONTAINERS, 6)}`,
  PersistentVolume: `${head("v1", "PersistentVolume", "generateName: volume-", false)}spec:
  ${STORAGE}
  capacity:
    storage: 10Gi
  hostPath:
    path: /data
`,
  PersistentVolumeClaim: `${head("v1", "PersistentVolumeClaim", "name: data")}spec:
  ${STORAGE}
  resources:
    requests:
      storage: 5Gi
`,
  StorageClass: `${head("storage.k8s.io/v1", "StorageClass", "name: standard", false)}provisioner: example.com/disk
volumeBindingMode: WaitForFirstConsumer
`,
  PriorityClass: `${head("scheduling.k8s.io/v1", "PriorityClass", "name: high", false)}value: 1000\n`,
  Namespace: head("v1", "Namespace", "name: team-a", false),
};

export const blank = (apiVersion: string, kind: string, namespaced: boolean) =>
  head(apiVersion, kind, "name: example", namespaced);
