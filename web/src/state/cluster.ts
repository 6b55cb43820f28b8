// Every node and pod, as the rows of simulation/overview.py. Work per row does not depend on the cluster's size.
import type { Amounts, Labels, Taint } from "../api/types";
import { naturalKey } from "../ui/format";

export interface Item {
  key: string;
  /** Sorts node-2 before node-10. */
  order: string;
  namespace: string;
  name: string;
  created: string;
  labels: Labels;
}

export interface Node extends Item {
  allocatable: Amounts;
  /** The Ready condition's status, or "" without one. */
  ready: string;
  cordoned: boolean;
  taints: Taint[];
}

export class Pod implements Item {
  private sortKey: string | undefined;

  constructor(
    readonly key: string,
    readonly name: string,
    readonly created: string,
    readonly node: string,
    readonly namespace: string,
    readonly labels: Labels,
    readonly requests: Amounts,
    readonly status: string,
    readonly finished: boolean,
    readonly reason: string,
  ) {}

  /** Worked out on first use: the map of a large cluster sorts no pods. */
  get order(): string {
    this.sortKey ??= naturalKey(this.name);
    return this.sortKey;
  }
}

type Own = [name: string, created: string, node: string];
/** What neighbouring rows have in common, then each one's own cells. Deleted objects have only namespace and name. */
type Run<Cells extends unknown[]> = [
  common: [namespace: string] | [namespace: string, labels: Labels, ...Cells],
  ...Own[],
];
export type NodeRun = Run<[allocatable: Amounts, ready: string, cordoned: boolean, taints: Taint[]]>;
export type PodRun = Run<[requests: Amounts, status: string, finished: boolean, reason: string]>;

/** The unfinished pods of one node, and what they request. */
export interface Load {
  pods: Map<string, Pod>;
  requested: Amounts;
}

export const ZONE = "topology.kubernetes.io/zone";
const ARRIVALS_KEPT = 6;
const NO_LOAD: Load = { pods: new Map(), requested: {} };

function add(total: Amounts, amounts: Amounts, sign: number): void {
  for (const name in amounts) total[name] = (total[name] ?? 0) + sign * (amounts[name] ?? 0);
}

export class Cluster {
  readonly nodes = new Map<string, Node>();
  readonly pods = new Map<string, Pod>();
  readonly pending = new Map<string, Pod>();
  private readonly loads = new Map<string, Load>();
  private readonly arrivals: string[] = [];
  private sorted: Node[] | undefined;
  expected = 0;
  synced = false;

  loadOf(node: string): Load {
    return this.loads.get(node) ?? NO_LOAD;
  }

  /** The same array until a node changes. */
  sortedNodes(): Node[] {
    this.sorted ??= [...this.nodes.values()].sort(byOrder);
    return this.sorted;
  }

  /** The pods that last came to a node, newest first. */
  latestArrivals(): Pod[] {
    return [...new Set(this.arrivals.toReversed())]
      .flatMap((key) => this.pods.get(key) ?? [])
      .filter((pod) => pod.node);
  }

  takeNodes([common, ...rows]: NodeRun): void {
    this.sorted = undefined;
    for (const [name, created] of rows) {
      if (common.length === 1) this.nodes.delete(name);
      else {
        const [namespace, labels, allocatable, ready, cordoned, taints] = common;
        const order = naturalKey(name);
        this.nodes.set(name, {
          key: name,
          order,
          namespace,
          name,
          created,
          labels,
          allocatable,
          ready,
          cordoned,
          taints,
        });
      }
    }
  }

  takePods([common, ...rows]: PodRun): void {
    for (const [name, created, node] of rows) {
      const key = `${common[0]}/${name}`;
      const old = this.pods.get(key);
      if (old) this.count(old, -1);
      if (common.length === 1) this.pods.delete(key);
      else {
        const pod = new Pod(key, name, created, node, ...common);
        this.pods.set(key, pod);
        this.count(pod, 1);
        if (node && node !== old?.node && this.arrivals.push(key) > ARRIVALS_KEPT) this.arrivals.shift();
      }
    }
  }

  private count(pod: Pod, sign: number): void {
    if (pod.finished) return;
    let members = this.pending;
    if (pod.node) {
      const load = this.loads.get(pod.node) ?? { pods: new Map(), requested: {} as Amounts };
      if (!load.pods.size) this.loads.set(pod.node, load);
      add(load.requested, pod.requests, sign);
      load.requested.pods = load.pods.size + sign;
      members = load.pods;
    }
    if (sign > 0) members.set(pod.key, pod);
    else members.delete(pod.key);
  }
}

export const byOrder = (a: Item, b: Item) => (a.order < b.order ? -1 : a.order > b.order ? 1 : 0);

/** A resource as the page shows it. GPUs of every vendor count as one. */
export interface Gauge {
  id: string;
  title: string;
  of(amounts: Amounts): number;
}

function gpusIn(amounts: Amounts): number {
  let total = 0;
  for (const name in amounts) if (name.endsWith("/gpu")) total += amounts[name] ?? 0;
  return total;
}

export const CPU: Gauge = { id: "cpu", title: "CPU", of: (amounts) => amounts.cpu ?? 0 };
export const MEMORY: Gauge = { id: "memory", title: "Memory", of: (amounts) => amounts.memory ?? 0 };
export const GPU: Gauge = { id: "gpu", title: "GPU", of: gpusIn };
export const POD_SLOTS: Gauge = { id: "pods", title: "Pods", of: (amounts) => amounts.pods ?? 0 };
export const GAUGES = [CPU, MEMORY, GPU];

export function nodeStatus(node: Node): string {
  const health = { True: "Ready", False: "NotReady", Unknown: "Unreachable" }[node.ready] ?? "No status";
  return node.cordoned ? (node.ready === "True" ? "Cordoned" : `${health}, cordoned`) : health;
}

export const hasFailed = (node: Node) => node.ready === "False" || node.ready === "Unknown";
