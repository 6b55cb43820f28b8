import type { Pod } from "../state/cluster";
import { openHref, route } from "../state/route";
import { number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { toneOf } from "../ui/parts";

export const HUES = 8;
const hues = new Map<string, number>();

/** Pods of one application share a colour. */
export function hueOf({ labels, name }: Pod): string {
  const app = labels.app ?? labels["app.kubernetes.io/name"] ?? name.replace(/-[^-]*$/, "");
  if (!hues.has(app)) hues.set(app, hues.size % HUES);
  return `hue-${hues.get(app)}`;
}

/** Without the hash that all pods of a ReplicaSet share. */
function shortName({ name, labels }: Pod): string {
  const hash = labels["pod-template-hash"];
  return hash ? name.replace(`-${hash}-`, "…") : name;
}

export function PodChip({ pod, withNode }: { pod: Pod; withNode?: boolean }) {
  const tone = toneOf(pod.status);
  return (
    <a
      class={`chip ${hueOf(pod)}`}
      href={openHref("pods", pod.namespace, pod.name)}
      title={`${pod.key}: ${pod.status}`}
      aria-current={route.value.params.open === `pods/${pod.key}` || undefined}
    >
      {tone === "good" || tone === "plain" ? <i /> : <Icon name={tone === "bad" ? "warning" : "clock"} />}
      <span>{shortName(pod)}</span>
      {withNode && pod.node && <small> on {pod.node}</small>}
    </a>
  );
}

export function PodChips({
  pods,
  most,
  more,
  withNode,
}: {
  pods: Pod[];
  most: number;
  more: string;
  withNode?: boolean;
}) {
  return (
    <ul class="chips">
      {pods.slice(0, most).map((pod) => (
        <li key={pod.key}>
          <PodChip pod={pod} withNode={withNode} />
        </li>
      ))}
      {pods.length > most && (
        <li>
          <a class="chip" href={more}>
            {number(pods.length - most)} more
          </a>
        </li>
      )}
    </ul>
  );
}
