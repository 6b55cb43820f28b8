import { useMemo, useState } from "preact/hooks";
import { HUES } from "../map/PodChips";
import { number, width } from "../ui/format";
import { Icon } from "../ui/Icon";
import { NodeLink, Section, Segments } from "../ui/parts";
import type { Explanation, NodeResult } from "./explanation";

const NODES_SHOWN = 8;

const pointsOf = (node: NodeResult, plugin: string) => node.scores[plugin]?.weighted ?? 0;

/** Each plugin has a letter as well as a colour. Those that gave every node the same are grey, and come first. */
function seriesOf({ scorers }: Explanation, nodes: NodeResult[]) {
  const all = scorers.map(({ plugin, weight }) => {
    const points = nodes.map((node) => pointsOf(node, plugin));
    const least = Math.min(...points);
    return { plugin, weight, least, differs: Math.max(...points) > least || (nodes.length === 1 && least > 0) };
  });
  const differing = all.filter((each) => each.differs).map((each, index) => ({ ...each, hue: `hue-${index % HUES}` }));
  const level = all.filter((each) => !each.differs).map((each) => ({ ...each, hue: "hue-level" }));
  const lettered = [...differing, ...level].map((each, index) => ({
    ...each,
    letter: (index + 10).toString(36).toUpperCase(),
  }));
  return { legend: lettered, stacked: lettered.toSorted((a, b) => Number(a.differs) - Number(b.differs)) };
}

/** The best nodes. Where there are too many to show, those with the same points from every plugin share a row. */
function rowsOf({ nodes, scorers, node: chosen }: Explanation): NodeResult[][] {
  const scored = nodes.filter((node) => node.total !== null && Object.keys(node.scores).length);
  const rows = new Map<string, NodeResult[]>();
  for (const node of scored) {
    const alone = scored.length <= NODES_SHOWN || node.name === chosen;
    const key = alone ? `node ${node.name}` : scorers.map(({ plugin }) => pointsOf(node, plugin)).join();
    if (!rows.get(key)?.push(node) && rows.size < NODES_SHOWN) rows.set(key, [node]);
  }
  return [...rows.values()];
}

export function ScoreBars({ explanation }: { explanation: Explanation }) {
  const [mode, setMode] = useState("all");
  const rows = useMemo(() => rowsOf(explanation), [explanation]);
  const nodes = rows.flatMap((alike) => alike.slice(0, 1));
  const others = (index: number) => (rows[index]?.length ?? 1) - 1;
  if (!nodes.length) return null;
  const { legend, stacked } = seriesOf(explanation, nodes);
  const lengthOf = (node: NodeResult, { plugin, least }: (typeof stacked)[number]) =>
    Math.max(0, pointsOf(node, plugin) - (mode === "lead" ? least : 0));
  const longest = Math.max(1, ...nodes.map((node) => stacked.reduce((sum, each) => sum + lengthOf(node, each), 0)));
  const modes = (
    <Segments
      label="Bars show"
      value={mode}
      options={[
        ["all", "All points"],
        ["lead", "Differences"],
      ]}
      onChange={setMode}
    />
  );
  return (
    <Section title="The best nodes" aside={modes}>
      <ol class="scores" aria-label="Scores of the best nodes">
        {nodes.map((node, index) => (
          <li key={node.name} class={node.name === explanation.node ? "chosen" : ""}>
            <span class="name">
              <NodeLink name={node.name} />
              {node.name === explanation.node && <Icon name="star" />}
              {others(index) > 0 && <small>and {number(others(index))} alike</small>}
            </span>
            <span
              class="stack"
              role="img"
              aria-label={legend.map(({ plugin }) => `${plugin} ${pointsOf(node, plugin)}`).join(", ")}
            >
              {stacked.map((each) => {
                const length = lengthOf(node, each);
                return (
                  length > 0 && (
                    <span
                      key={each.plugin}
                      class={each.hue}
                      style={width(length / longest)}
                      title={`${each.plugin}: ${pointsOf(node, each.plugin)}`}
                    >
                      <b>{each.letter}</b>
                      <span>
                        {mode === "lead" && "+"}
                        {length}
                      </span>
                    </span>
                  )
                );
              })}
            </span>
            <b class="total">{node.total}</b>
          </li>
        ))}
      </ol>
      {mode === "lead" && <p class="muted">Points above the lowest that each plugin gave these nodes.</p>}
      <ul class="legend" aria-label="Plugins">
        {legend.map(({ plugin, weight, letter, hue, differs, least }) => (
          <li key={plugin}>
            <b class={`key ${hue}`}>{letter}</b>
            {plugin}
            {weight !== null && weight !== 1 && ` ×${weight}`}
            {!differs && <span class="muted">{least} for each of these</span>}
            {explanation.decision?.kind === "score" && plugin === explanation.decision.plugin && (
              <span class="badge accent">decided it</span>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
