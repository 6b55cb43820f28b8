import { useMemo } from "preact/hooks";
import { parseSelector } from "../list/selector";
import { PodChips } from "../map/PodChips";
import { byOrder, type Pod, ZONE } from "../state/cluster";
import { snapshot } from "../state/connection";
import { href } from "../state/route";
import { useSignal } from "../state/signal";
import { counted } from "../ui/format";
import { Section } from "../ui/parts";
import { Facts } from "./Facts";

const CHIPS_PER_ZONE = 12;

/** Where the pods that a workload or a budget selects have gone. */
export function Members({ selector, namespace }: { selector: string; namespace: string }) {
  const now = useSignal(snapshot);
  const zones = useMemo(() => {
    const [matches, found] = [parseSelector(selector), new Map<string, Pod[]>()];
    for (const pod of now.cluster.pods.values()) {
      if (pod.namespace !== namespace || !matches(pod.labels)) continue;
      const zone = pod.node ? (now.cluster.nodes.get(pod.node)?.labels[ZONE] ?? "On a node") : "Without a node";
      if (!found.get(zone)?.push(pod)) found.set(zone, [pod]);
    }
    return [...found].sort(([a], [b]) => (a < b ? -1 : 1));
  }, [now, selector, namespace]);
  const all = href({ ns: namespace, l: selector, q: undefined, only: undefined }, "pods");
  const count = zones.reduce((sum, [, pods]) => sum + pods.length, 0);
  return (
    <Section title={counted(count, "pod")} aside={<a href={all}>List them</a>}>
      <Facts
        facts={zones.map(([zone, pods]) => [
          `${zone} (${pods.length})`,
          <PodChips key={zone} pods={pods.sort(byOrder)} most={CHIPS_PER_ZONE} more={all} withNode />,
        ])}
      />
    </Section>
  );
}
