import type { Verdicts } from "../decision/explanation";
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
import { Badge, breakable } from "../ui/parts";
import { hueOf, PodChips } from "./PodChips";
import { Verdict } from "./Verdict";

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

export function Meters({ node, pods }: { node: Node; pods: Pod[] }) {
  const gauges = GAUGES.filter((gauge) => gauge !== GPU || GPU.of(node.allocatable));
  return gauges.map((gauge) => <Meter key={gauge.id} gauge={gauge} node={node} pods={pods} />);
}

interface Props {
  node: Node;
  load: Load;
  marked: boolean;
  verdicts?: Verdicts;
}

export function NodeCard({ node, load, marked, verdicts }: Props) {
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
      <Meters node={node} pods={pods} />
      {node.taints
        .filter(({ key }) => !/^node\.kubernetes\.io\/(unschedulable|not-ready|unreachable)$/.test(key))
        .map((taint) => (
          <p key={taintText(taint)} class="taint" title={`Taint ${taintText(taint)}`}>
            <Icon name="ban" /> <span>{breakable(taintText(taint))}</span>
          </p>
        ))}
      {pods.length ? <PodChips pods={pods} most={10} more={link} /> : <p class="no-pods">No pods</p>}
      {verdicts && <Verdict name={node.name} verdicts={verdicts} />}
    </article>
  );
}
