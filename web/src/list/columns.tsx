import type { ComponentChildren } from "preact";
import { reasonOf } from "../map/reason";
import {
  type Cluster,
  CPU,
  GAUGES,
  GPU,
  type Item,
  MEMORY,
  type Node,
  nodeStatus,
  type Pod,
  ZONE,
} from "../state/cluster";
import type { Listed, Listing } from "../state/hooks";
import { age, amount, cellText, naturalKey, taintText } from "../ui/format";
import { Badge, NodeLink, Share } from "../ui/parts";

export interface Column<T> {
  title: string;
  /** In characters, at least. */
  width: number;
  /** What a search looks in, and what is shown unless there is a `cell`. */
  text?(row: T): string;
  cell?(row: T): ComponentChildren;
  /** By default the text, with its numbers in numeric order. */
  order?(row: T): string | number;
}

export const NAMESPACE: Column<Item> = { title: "Namespace", width: 18, text: (row) => row.namespace };
const AGE: Column<Item> = {
  title: "Age",
  width: 8,
  cell: (row) => age(row.created),
  order: (row) => -Date.parse(row.created) || 0,
};

const status = <T,>(text: (row: T) => string): Column<T> => ({
  title: "Status",
  width: 18,
  text,
  cell: (row) => text(row) && <Badge text={text(row)} />,
});

const placeOf = (pod: Pod) =>
  pod.node || (pod.finished ? "" : reasonOf(pod).replace(/^0\/\d+ nodes are available: /, ""));

export const POD_COLUMNS: Column<Pod>[] = [
  status((pod) => pod.status),
  {
    title: "Node, or why not",
    width: 36,
    text: placeOf,
    cell: (pod) => (pod.node ? <NodeLink name={pod.node} /> : <span class="muted">{placeOf(pod)}</span>),
  },
  ...[CPU, MEMORY, GPU].map(
    (gauge): Column<Pod> => ({
      title: gauge.title,
      width: gauge.title.length + 5,
      cell: (pod) => (gauge.of(pod.requests) ? amount(gauge.id, gauge.of(pod.requests)) : ""),
      order: (pod) => gauge.of(pod.requests),
    }),
  ),
  AGE,
];

export function nodeColumns(cluster: Cluster): Column<Node>[] {
  const pods = (node: Node) => cluster.loadOf(node.name).pods.size;
  return [
    status(nodeStatus),
    { title: "Zone", width: 13, text: (node) => node.labels[ZONE] ?? "" },
    ...GAUGES.map((gauge): Column<Node> => {
      const share = (node: Node) =>
        gauge.of(node.allocatable) ? gauge.of(cluster.loadOf(node.name).requested) / gauge.of(node.allocatable) : -1;
      return {
        title: gauge.title,
        width: 15,
        order: share,
        cell: (node) => share(node) >= 0 && <Share share={share(node)} />,
      };
    }),
    { title: "Pods", width: 9, cell: pods, order: pods },
    { title: "Taints", width: 24, text: (node) => node.taints.map(taintText).join(", ") },
    AGE,
  ];
}

const QUANTITY = /^(\d+(?:\.\d+)?)([KMGTPE])(i?)$/;

function quantityOrder(text: string): string {
  const [, digits, prefix = "", binary] = QUANTITY.exec(text) ?? [];
  return naturalKey(
    digits ? (Number(digits) * (binary ? 1024 : 1000) ** ("KMGTPE".indexOf(prefix) + 1)).toFixed() : text,
  );
}

/** Ages would stand still, since the server words them once. */
const LEFT_OUT = ["Name", "Age", "Created At", "Last Seen"];

function readiness(text: string) {
  const [, ready, wanted] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  return wanted ? <Badge text={text} tone={Number(ready) < Number(wanted) ? "wait" : "good"} /> : text;
}

/** The columns that `kubectl get` prints, but for those that are empty. */
export function tableColumns({ columns, rows }: Listing): Column<Listed>[] {
  const shown = columns.flatMap(({ name, priority }, index): Column<Listed> | [] => {
    if (priority > 0 || LEFT_OUT.includes(name)) return [];
    const text = (row: Listed) => cellText(row.cells[index]);
    if (rows.length && !rows.some(text)) return [];
    if (name === "Ready") return { title: name, width: 16, text, cell: (row) => readiness(text(row)) };
    if (name === "Status") return status(text);
    const longest = Math.max(name.length, ...rows.slice(0, 100).map((row) => text(row).length));
    const numeric = typeof rows[0]?.cells[index] === "number";
    const order = (row: Listed) => (numeric ? Number(row.cells[index]) : quantityOrder(text(row)));
    return { title: name, width: Math.min(1.2 * longest + 6, 64), text, order };
  });
  return columns[0]?.name === "Last Seen" ? [AGE, ...shown] : [...shown, AGE];
}
