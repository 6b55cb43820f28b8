// YAML text, the objects in it, and where in it a field stands.
import { type Document, isMap, isNode, isScalar, isSeq, parseAllDocuments, stringify, type Tags } from "yaml";
import { ApiError, messageOf } from "../api/client";
import type { Cause } from "../api/types";

interface Place {
  from: number;
  to: number;
}

export interface Problem {
  message: string;
  /** Absent if it is about the whole text. */
  place?: Place;
}

export class Refusal extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems[0]?.message);
  }
}

/** Kubernetes reads YAML 1.1, in which `yes` is true, but leaves dates and times as text. */
const withoutTimes = (tags: Tags) =>
  tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"));

const parse = (text: string) =>
  parseAllDocuments(text, { version: "1.1", customTags: withoutTimes, prettyErrors: false }).filter(
    ({ contents, errors }) => errors.length || (contents && !(isScalar(contents) && contents.value === null)),
  );

export const toYaml = (value: unknown) =>
  stringify(value, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });

export function refusal(message: string): Refusal {
  return new Refusal([{ message }]);
}

export function documentsIn(text: string): Document.Parsed[] {
  const documents = parse(text);
  const errors = documents.flatMap((each) => each.errors);
  if (errors.length)
    throw new Refusal(errors.slice(0, 5).map(({ pos: [from, to], message }) => ({ place: { from, to }, message })));
  if (!documents.length) throw refusal("There is no object here.");
  return documents;
}

/**
 * The line of a field such as `spec.containers[0].image`, or of its nearest parent that is written.
 * Of labels and the like, the server names only the mapping, so there `message` tells which entry.
 */
function locate(document: Document.Parsed | undefined, field: string, message: string): Place {
  let node: unknown = document?.contents;
  let from = document?.contents?.range[0] ?? 0;
  let to = from;
  for (let rest = field.replace(/\[([^\]]*)\]/g, ".$1"); rest; ) {
    let step: string;
    let marker: unknown;
    if (isMap(node)) {
      const pair = node.items.findLast(({ key }) => `${rest}.`.startsWith(`${key}.`));
      if (!pair) break;
      [step, marker, node] = [String(pair.key), pair.key, pair.value];
    } else if (isSeq(node)) {
      // Some errors name no index, which is only clear if there is one item.
      step = /^\d+/.exec(rest)?.[0] ?? "";
      node = step || node.items.length === 1 ? node.items[Number(step)] : undefined;
      marker = isMap(node) ? node.items[0]?.key : node;
    } else break;
    if (!isNode(marker) || !marker.range) break;
    [from, to] = [marker.range[0], (isScalar(node) && node.range ? node.range : marker.range)[1]];
    if (step) rest = rest.slice(step.length + 1);
  }
  const value = /^Invalid value: "([^"]+)"/.exec(message)?.[1];
  const entries = isMap(node) && value ? node.items : [];
  const { key, value: text } = entries.find((each) => [each.key, each.value].map(String).includes(value ?? "")) ?? {};
  if (isScalar(key) && key.range && isScalar(text) && text.range) return { from: key.range[0], to: text.range[1] };
  return { from, to };
}

const FIELD_IN_MESSAGE = /(?:unknown|duplicate) field "([^"]+)"|Go struct field \w*\.(\S+)|\(at ([^)]+)\)/g;

/** Places what the server said at the fields that it named. */
export function problemsOf(error: unknown, text: string, index = 0): Problem[] {
  if (error instanceof Refusal) return error.problems;
  const message = messageOf(error);
  const document = parse(text)[index];
  const causes: Cause[] = error instanceof ApiError ? error.causes.filter((each) => each.field) : [];
  if (causes.length)
    return causes.map(({ field = "", message }) => ({
      place: locate(document, field, message),
      message: `${field}: ${message}`,
    }));
  const named = [...message.matchAll(FIELD_IN_MESSAGE)];
  if (!named.length) return [{ message }];
  return named.map(([said, strange, mistyped, malformed]) => ({
    place: locate(document, strange ?? mistyped ?? malformed ?? "", message),
    message: strange ? said : message,
  }));
}
