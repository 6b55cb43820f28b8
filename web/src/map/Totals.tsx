import { type Cluster, GAUGES, type Gauge, GPU, hasFailed, type Node } from "../state/cluster";
import { LARGE } from "../state/connection";
import { amount, number, percent } from "../ui/format";
import { Bar } from "../ui/parts";

export function totalOf(cluster: Cluster, nodes: Node[], gauge: Gauge) {
  let [requested, allocatable] = [0, 0];
  for (const node of nodes) {
    requested += gauge.of(cluster.loadOf(node.name).requested);
    allocatable += gauge.of(node.allocatable);
  }
  return { requested, allocatable, share: allocatable && requested / allocatable };
}

const listed = (counts: Record<string, number>) =>
  Object.entries(counts)
    .flatMap(([what, count]) => (count ? `${number(count)}\u00a0${what}` : []))
    .join(", ");

export function Totals({ cluster }: { cluster: Cluster }) {
  const nodes = cluster.sortedNodes();
  const health = listed({
    ready: nodes.filter((node) => node.ready === "True").length,
    failed: nodes.filter(hasFailed).length,
    cordoned: nodes.filter((node) => node.cordoned).length,
  });
  return (
    <section
      class={cluster.pods.size > LARGE ? "totals still" : "totals"}
      aria-label="Totals"
      aria-busy={!cluster.synced}
    >
      <div>
        <span>Nodes</span>
        <strong>{number(nodes.length)}</strong>
        <small>{health}</small>
      </div>
      <div>
        <span>Pods</span>
        <strong>{number(cluster.pods.size)}</strong>
        <small>{cluster.synced ? listed({ pending: cluster.pending.size }) || "none pending" : "still loading…"}</small>
      </div>
      {GAUGES.map((gauge) => {
        const { requested, allocatable, share } = totalOf(cluster, nodes, gauge);
        return (
          (gauge !== GPU || allocatable > 0) && (
            <div key={gauge.id} title={`${gauge.title} requested, of what is allocatable`}>
              <span>{gauge.title}</span>
              <strong>{cluster.synced ? percent(share) : "…"}</strong>
              <small>
                {cluster.synced ? amount(gauge.id, requested) : "…"} of {amount(gauge.id, allocatable)}
              </small>
              <Bar share={share} />
            </div>
          )
        );
      })}
    </section>
  );
}
