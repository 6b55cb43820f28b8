import type { ComponentChildren } from "preact";
import type { Labels } from "../api/types";
import { breakable } from "../ui/parts";

export type Fact = [term: string, value: ComponentChildren];

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export const tags = (texts: string[] = []) =>
  texts.length > 0 && (
    <ul class="chips">
      {texts.map((text) => (
        <li key={text} class="tag">
          {breakable(text)}
        </li>
      ))}
    </ul>
  );

export const pairs = (labels: Labels = {}) =>
  Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort();
