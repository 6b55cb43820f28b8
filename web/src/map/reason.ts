import type { Pod } from "../state/cluster";

const UNAVAILABLE = /^(0\/\d+ nodes are available: )(\d+ .*)\.$/s;
const MOST_KEPT = 2000;
const known = new Map<string, string>();

function clarified(message: string): string {
  const text = message.replace(/ (no new claims to deallocate|preemption:).*/s, "");
  const [, opening, causes] = UNAVAILABLE.exec(text) ?? [];
  if (!causes) return text || "No scheduler has tried it yet.";
  const commonestFirst = causes.split(/, (?=\d+ )/).sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10));
  return `${opening}${commonestFirst.join(", ")}.`;
}

/** The scheduler's message, its commonest cause first, and without its closing remarks on claims and preemption. */
export function reasonOf({ reason }: Pod): string {
  if (known.size > MOST_KEPT) known.clear();
  if (!known.has(reason)) known.set(reason, clarified(reason));
  return known.get(reason) as string;
}
