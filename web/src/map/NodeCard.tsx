import type { Explanation } from "../decision/explanation";
import {
  byOrder,
  GAUGES,
  type Gauge,
  GPU,
  hasFailed,
  type Load,
  type Node,
  nodeStatus,
  type Pod,
} from "../state/cluster";
import { openHref } from "../state/route";
import { amount, taintText, width } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Badge } from "../ui/parts";
import { hueOf, PodChips } from "./PodChips";

export const podsOf = (load: Load) => [...load.pods.values()].sort(byOrder);

/** One slice for each pod's request. */
export function Meter({ gauge, node, pods }: { gauge: Gauge; node: Node; pods: Pod[] }) {
  const allocatable = gauge.of(node.allocatable);
  const askers = pods.filter((pod) => gauge.of(pod.requests));
  const requested = askers.reduce((sum, pod) => sum + gauge.of(pod.requests), 0);
  return (
    <div class="meter">
      <span>{gauge.title}</span>
      <span class="slices" aria-hidden="true">
        {askers.map((pod) => (
          <i
            key={pod.key}
            class={hueOf(pod)}
            title={`${pod.name}: ${amount(gauge.id, gauge.of(pod.requests))}`}
            style={width(gauge.of(pod.requests) / Math.max(allocatable, requested))}
          />
        ))}
      </span>
      <span class={requested > allocatable ? "figure overdrawn" : "figure"}>
        <b>{amount(gauge.id, requested)}</b> / {amount(gauge.id, allocatable)}
      </span>
    </div>
  );
}

/** How the node fared for the pod whose decision is open. */
function Verdict({ name, explanation }: { name: string; explanation: Explanation }) {
  const row = explanation.nodes.find((each) => each.name === name);
  const chosen = explanation.node === name;
  if (!row && !chosen) return null;
  const score = typeof row?.total === "number" ? `${row.total} points` : "";
  if (chosen) {
    return (
      <p class="verdict chosen">
        <Icon name="star" /> {explanation.source === "record" ? "Chosen" : "Runs here"}
        <b>{explanation.source === "record" && score}</b>
      </p>
    );
  }
  const when = explanation.node && explanation.source === "today" ? "Today: " : "";
  return row?.verdict === "feasible" ? (
    <p class="verdict good">
      <Icon name="check" /> {when}
      {score ? `Rank ${row.rank}` : "Fits"}
      <b>{score}</b>
    </p>
  ) : (
    <p class="verdict bad">
      <Icon name="cross" /> {when}
      {[...new Set(row?.failures.map((each) => each.plugin))].join(", ")}
    </p>
  );
}

interface Props {
  node: Node;
  load: Load;
  marked: boolean;
  explanation?: Explanation;
}

export function NodeCard({ node, load, marked, explanation }: Props) {
  const pods = podsOf(load);
  const status = nodeStatus(node);
  const link = openHref("nodes", "", node.name);
  return (
    <article
      class={`card${marked ? " marked" : ""}${hasFailed(node) || node.cordoned ? " closed" : ""}`}
      aria-label={node.name}
    >
      <header>
        <h3>
          <a href={link}>{node.name}</a>
        </h3>
        {status !== "Ready" && <Badge text={status} />}
      </header>
      {GAUGES.filter((gauge) => gauge !== GPU || GPU.of(node.allocatable)).map((gauge) => (
        <Meter key={gauge.id} gauge={gauge} node={node} pods={pods} />
      ))}
      {node.taints
        .filter(({ key }) => !/^node\.kubernetes\.io\/(unschedulable|not-ready|unreachable)$/.test(key))
        .map((taint) => (
          <p key={taintText(taint)} class="taint" title={`Taint ${taintText(taint)}`}>
            <Icon name="ban" /> {taintText(taint)}
          </p>
        ))}
      {pods.length ? <PodChips pods={pods} most={10} more={link} /> : <p class="no-pods">No pods</p>}
      {explanation && <Verdict name={node.name} explanation={explanation} />}
    </article>
  );
}
