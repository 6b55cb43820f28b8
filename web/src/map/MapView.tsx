import { useMemo } from "preact/hooks";
import { shown } from "../decision/explanation";
import { CPU, GAUGES, GPU, type Node, POD_SLOTS, ZONE } from "../state/cluster";
import { snapshot } from "../state/connection";
import { adjust, route } from "../state/route";
import { useSignal } from "../state/signal";
import { FilterField } from "../ui/FilterField";
import { counted, naturalKey, number, percent } from "../ui/format";
import { Segments, Select } from "../ui/parts";
import { Arrivals } from "./Arrivals";
import { HeatMap, PointsLegend, RequestsLegend } from "./HeatMap";
import { byPoints, byRequests, pitchFor } from "./heat";
import { NodeCard } from "./NodeCard";
import { PendingPods } from "./PendingPods";
import { Totals, totalOf } from "./Totals";
import { Welcome } from "./Welcome";

const POINTS = "points";
const UNGROUPED = "-";
const CARDS_BY_DEFAULT = 60;
const MOST_CARDS = 300;
const MOST_GROUPS = 48;

function grouped(nodes: Node[], label: string): [title: string, nodes: Node[]][] {
  const groups = new Map<string, Node[]>();
  for (const node of nodes) {
    const value = Object.hasOwn(node.labels, label) ? node.labels[label] || "(empty)" : "Without this label";
    const title = label === UNGROUPED ? "All nodes" : value;
    if (!groups.get(title)?.push(node)) groups.set(title, [node]);
  }
  const all = [...groups].sort(([a], [b]) => (naturalKey(a) < naturalKey(b) ? -1 : 1));
  const rest = all.splice(MOST_GROUPS);
  return rest.length ? [...all, [counted(rest.length, "other value"), rest.flatMap(([, members]) => members)]] : all;
}

export function MapView() {
  const now = useSignal(snapshot);
  const { cluster } = now;
  const { params } = useSignal(route);
  const verdicts = useSignal(shown);
  const everyNode = cluster.sortedNodes();
  const labels = useMemo(() => [...new Set(everyNode.flatMap((node) => Object.keys(node.labels)))].sort(), [everyNode]);
  const label = params.group ?? (labels.includes(ZONE) ? ZONE : UNGROUPED);
  const search = params.q?.trim().toLowerCase() ?? "";
  const nodes = useMemo(() => everyNode.filter((node) => node.name.includes(search)), [everyNode, search]);
  const groups = useMemo(() => grouped(nodes, label), [nodes, label]);
  const style = params.as ?? (nodes.length > CARDS_BY_DEFAULT ? "heat" : "cards");
  const asCards = style === "cards" && nodes.length <= MOST_CARDS;
  const gauges = [...GAUGES, POD_SLOTS].filter(
    (each) => each !== GPU || everyNode.some((node) => GPU.of(node.allocatable)),
  );
  const gauge = gauges.find((each) => each.id === params.by) ?? CPU;
  // A decision takes the heat map over, unless it would be all crosses or the user has chosen what to see.
  const fill = params.by ?? (verdicts?.explanation.counts?.feasible ? POINTS : CPU.id);
  const scored = fill === POINTS && verdicts?.rows.size ? verdicts : undefined;
  const reading = useMemo(() => (scored ? byPoints(scored) : byRequests(now.cluster, gauge)), [scored, now, gauge]);
  const fills = gauges.map(({ id, title }): [string, string] => [id, title]);
  const marked = params.open?.match(/^nodes\/(.*)/)?.[1] ?? verdicts?.explanation.node ?? undefined;

  // It goes through every node, which typing in the search field need not.
  const summary = useMemo(() => <Totals cluster={now.cluster} />, [now]);

  if (cluster.synced && !cluster.nodes.size && !cluster.pods.size) return <Welcome />;
  return (
    <div class="page">
      <h1 class="unseen">Cluster map</h1>
      {summary}
      <PendingPods cluster={cluster} />
      <Arrivals cluster={cluster} />
      <div class="toolbar">
        <Select
          label="Group by"
          value={label}
          options={[
            [UNGROUPED, "Nothing"],
            ...labels.map((key): [string, string] => [key, key === ZONE ? "Zone" : key]),
          ]}
          onChange={(group) => adjust({ group })}
        />
        <FilterField param="q" label="Find a node" />
        <span class="spacer" />
        {nodes.length <= MOST_CARDS && (
          <Segments
            label="Show nodes as"
            value={style}
            options={[
              ["cards", "Cards"],
              ["heat", "Heat map"],
            ]}
            onChange={(as) => adjust({ as })}
          />
        )}
      </div>
      {!asCards && (
        <div class="toolbar">
          <Segments
            label="Fill by"
            value={scored ? POINTS : gauge.id}
            options={verdicts?.rows.size ? [[POINTS, "Decision"], ...fills] : fills}
            onChange={(by) => adjust({ by })}
          />
          {scored ? <PointsLegend verdicts={scored} /> : <RequestsLegend />}
        </div>
      )}
      {cluster.synced && !nodes.length && (
        <p class="empty">{search ? "No node matches." : "There are no nodes yet."}</p>
      )}
      <div class={asCards ? "groups" : "groups heat"}>
        {groups.map(([title, members]) => {
          const { share, allocatable } = totalOf(cluster, members, gauge);
          return (
            <section key={title} class="group" aria-label={title}>
              <header>
                <h2>{title}</h2>
                <span class="muted">
                  {counted(members.length, "node")}
                  {cluster.synced && allocatable > 0 && ` · ${gauge.title} ${percent(share)}`}
                </span>
              </header>
              {asCards ? (
                <div class="cards">
                  {members.map((node) => (
                    <NodeCard
                      key={node.name}
                      node={node}
                      load={cluster.loadOf(node.name)}
                      verdicts={verdicts}
                      marked={node.name === marked}
                    />
                  ))}
                </div>
              ) : (
                <HeatMap
                  label={`${title}: ${number(members.length)} nodes by ${scored ? "points" : `${gauge.title} requested`}`}
                  cluster={cluster}
                  nodes={members}
                  pitch={pitchFor(nodes.length)}
                  reading={reading}
                  verdicts={verdicts}
                  marked={marked}
                />
              )}
            </section>
          );
        })}
      </div>
    </div>
  );
}
