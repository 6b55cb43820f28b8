export type Labels = Record<string, string>;
/** Millicores for CPU, whole units for the rest. */
export type Amounts = Record<string, number>;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  managedFields?: unknown;
  ownerReferences?: { apiVersion: string; kind: string; name: string; controller?: boolean }[];
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface Toleration extends Partial<Taint> {
  tolerationSeconds?: number;
}

export interface PodSpec {
  nodeName?: string;
  schedulerName?: string;
  priority?: number;
  priorityClassName?: string;
  schedulingGates?: { name: string }[];
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  affinity?: unknown;
  topologySpreadConstraints?: unknown;
  volumes?: { persistentVolumeClaim?: { claimName: string } }[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

/** Any object. Only the fields that the page reads are named. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: PodSpec & {
    unschedulable?: boolean;
    replicas?: number;
    selector?: LabelSelector;
    template?: { spec?: PodSpec };
  };
  status?: { conditions?: Condition[] };
}

export interface Table {
  metadata: { resourceVersion: string; continue?: string };
  columnDefinitions: { name: string; priority: number }[];
  rows: { cells: unknown[]; object: { metadata: Metadata } }[];
}

/** What is wrong with one field. */
export interface Cause {
  field?: string;
  message: string;
}
