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
  ownerReferences?: { apiVersion: string; kind: string; name: string }[];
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

/** Any object. Only the fields that the page reads are named. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: { nodeName?: string; unschedulable?: boolean; replicas?: number; selector?: { matchLabels?: Labels } };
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
