import type { LabelSelector, Labels } from "../api/types";

type Test = (labels: Labels) => boolean;

const KEY = String.raw`\w[\w./-]*`;
const VALUE = String.raw`[\w.-]*`;
const EXISTS = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const COMPARES = new RegExp(String.raw`^(${KEY})\s*(==|=|!=|<|>)\s*(${VALUE})$`);
const AMONG = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w.,\s-]*)\)$`);
const INTEGER = /^-?\d+$/;

function requirement(text: string): Test {
  const [, not, only] = EXISTS.exec(text) ?? [];
  if (only) return (labels) => Object.hasOwn(labels, only) === !not;
  const [, key, operator, operand = ""] = COMPARES.exec(text) ?? AMONG.exec(text) ?? [];
  if (!key) throw new Error(`“${text}” is not a requirement. Write app=web, tier!=db, env in (a, b) or !canary.`);
  if (operator === "<" || operator === ">") {
    if (!INTEGER.test(operand)) throw new Error(`“${text}” needs a whole number.`);
    const sign = operator === ">" ? 1 : -1;
    return (labels) => INTEGER.test(labels[key] ?? "") && sign * (Number(labels[key]) - Number(operand)) > 0;
  }
  const values = new Set<string | undefined>(operand.split(",").map((value) => value.trim()));
  const wanted = operator !== "!=" && operator !== "notin";
  return (labels) => values.has(labels[key]) === wanted;
}

/** A label selector, as kubectl's -l takes it. Throws if it cannot be read. */
export function parseSelector(text: string): Test {
  const tests = text.trim() ? text.split(/,(?![^(]*\))/).map((part) => requirement(part.trim())) : [];
  return (labels) => tests.every((test) => test(labels));
}

/** An object's selector, in the form that `parseSelector` reads. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) =>
    values ? `${key} ${operator.toLowerCase()} (${values})` : operator === "Exists" ? key : `!${key}`,
  );
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join();
}
