import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { NodeLink, Scroller, Section, Segments } from "../ui/parts";
import { type Explanation, type NodeResult, wordsOf } from "./explanation";

const FIRST_ROWS = 10;
const MORE_ROWS = 50;
const TITLES = { filter: "Filter", score: "Score", final: "Final score" };

type Which = keyof typeof TITLES;

function filterCell({ source }: Explanation, node: NodeResult, plugin: string): ComponentChildren {
  const failures = node.failures.filter((each) => each.plugin === plugin);
  if (failures.length) {
    return (
      <span class="failed">
        <Icon name="cross" /> {failures.map((each) => each.detail ?? each.reason).join("; ")}
      </span>
    );
  }
  // Annotations stop at a node's first failure, and an extender hears only of the nodes that are left.
  if (node.failures.length && (source === "annotations" || plugin.startsWith("extender "))) {
    return <span class="muted">not known</span>;
  }
  return (
    <span class="passed">
      <Icon name="check" />
      <span class="unseen">passed</span>
    </span>
  );
}

function scoreCell(which: Which, node: NodeResult, plugin: string): ComponentChildren {
  const { raw, normalized, weighted } = node.scores[plugin] ?? {};
  if (which === "final") return weighted;
  return typeof normalized === "number" && normalized !== raw ? `${raw} → ${normalized}` : raw;
}

export function Tables({ explanation }: { explanation: Explanation }) {
  const { nodes, filters, scorers, counts } = explanation;
  const [chosen, choose] = useState<Which>("final");
  const [most, setMost] = useState(FIRST_ROWS);
  const scored = nodes.filter((node) => Object.keys(node.scores).length);
  const which = scored.length ? chosen : "filter";
  // The filters that ruled something out come first, where they are seen without scrolling.
  const objects = (plugin: string) => Number(explanation.reasons.some((each) => each.plugin === plugin));
  const columns =
    which === "filter"
      ? filters.toSorted((a, b) => objects(b) - objects(a)).map((plugin) => ({ plugin, weight: null }))
      : scorers;
  const lists =
    which === "filter"
      ? ["feasible", "rejected"].map((verdict) => nodes.filter((node) => node.verdict === verdict))
      : [scored];
  const rows = lists.flatMap((list) => list.slice(0, most));
  const all = (which === "filter" ? counts?.examined : counts?.feasible) ?? rows.length;
  const picker = scored.length > 0 && (
    <Segments label="Table" value={which} options={Object.entries(TITLES)} onChange={(next) => choose(next as Which)} />
  );
  return (
    <Section title="Plugin by plugin" aside={picker}>
      <Scroller label={`${TITLES[which]} table`}>
        <table class={`grid ${which}`}>
          <thead>
            <tr>
              <th>Node</th>
              {which === "final" && <th>Total</th>}
              {columns.map(({ plugin, weight }) => (
                <th key={plugin}>
                  {wordsOf(plugin).flatMap((word) => [word, <wbr key={word} />])}
                  {which === "final" && weight !== null && <small> ×{weight}</small>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((node) => (
              <tr key={node.name} class={node.name === explanation.node ? "selected" : ""}>
                <th scope="row">
                  <NodeLink name={node.name} />
                </th>
                {which === "final" && <td class="total">{node.total}</td>}
                {columns.map(({ plugin }) => (
                  <td key={plugin}>
                    {which === "filter" ? filterCell(explanation, node, plugin) : scoreCell(which, node, plugin)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {which === "score" && <p class="muted">Each plugin's own score; an arrow leads to its normalised value.</p>}
      {rows.length < all && (
        <p class="toolbar muted">
          {number(rows.length)} of {number(all)} nodes
          {lists.some((list) => list.length > most) && (
            <button type="button" onClick={() => setMost(most + MORE_ROWS)}>
              Show more
            </button>
          )}
        </p>
      )}
    </Section>
  );
}
