// The JSON that docs/explanations.md describes.
import type { KubeObject } from "../api/types";
import { Signal } from "../state/signal";

export interface Failure {
  plugin: string;
  reason: string;
  detail: string | null;
}

export interface NodeResult {
  name: string;
  verdict: string;
  rank: number | null;
  total: number | null;
  scores: Record<string, { raw: number | null; normalized: number | null; weighted: number | null }>;
  failures: Failure[];
}

export interface Step {
  action: "patch" | "delete" | "replace";
  apiVersion: string;
  kind: string;
  namespace: string | null;
  name: string;
  subresource: string | null;
  patch: unknown;
  object: KubeObject | null;
}

export interface Suggestion {
  node: string | null;
  text: string;
  notes: string[];
  steps: Step[];
}

export interface Explanation {
  state: "placed" | "pending" | "gated" | "unclaimed" | "binding" | "ended";
  node: string | null;
  summary: string;
  source: "record" | "today" | "annotations" | "events" | "none";
  decision: { kind: string; plugin: string | null } | null;
  counts: { nodes: number | null; examined: number | null; feasible: number | null } | null;
  filters: string[];
  scorers: { plugin: string; weight: number | null }[];
  nodes: NodeResult[];
  reasons: {
    plugin: string;
    reason: string;
    count: number;
    specifics: { detail: string | null; count: number; nodes: string[] }[];
  }[];
  focus: (NodeResult & { text: string; failuresToday: Failure[] | null }) | null;
  suggestions: Suggestion[];
  preemption: { text: string; obstacles: { count: number; text: string }[] } | null;
  preempted: { namespace: string; name: string; node: string }[];
  attempts: {
    time: string;
    profile: string;
    result: string;
    node: string | null;
    message: string | null;
    repeats: number;
  }[];
  original: { text: string; message: string | null } | null;
  caveats: string[];
}

/** A decision, by node. */
export interface Verdicts {
  explanation: Explanation;
  rows: Map<string, NodeResult>;
  /** What can be said of a node that has no row. */
  unlisted: string;
  /** The range of the nodes' points. It is empty, `least` being the greater, if none was scored. */
  least: number;
  most: number;
}

export function verdictsOf(explanation: Explanation): Verdicts {
  const totals = explanation.nodes.flatMap((node) => node.total ?? []);
  const rows = new Map(explanation.nodes.map((node) => [node.name, node]));
  const whole = explanation.source === "record" && rows.size === explanation.counts?.examined;
  return {
    explanation,
    rows,
    unlisted: whole ? "not examined" : "not known",
    least: Math.min(...totals),
    most: Math.max(...totals),
  };
}

/** The decision that is open, for the map to show on its nodes. */
export const shown = new Signal<Verdicts | undefined>(undefined);

/** A plugin's name, with places to break it. */
export const wordsOf = (plugin: string) => plugin.split(/(?<=[a-z])(?=[A-Z])/);
