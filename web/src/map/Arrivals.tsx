import type { Cluster } from "../state/cluster";
import { PodChip } from "./PodChips";

/** A way to a decision from any map, and a pulse while pods are being placed. */
export function Arrivals({ cluster }: { cluster: Cluster }) {
  const pods = cluster.latestArrivals();
  if (!cluster.synced || !pods.length) return null;
  return (
    <section class="arrivals" aria-label="Latest arrivals">
      <h2>Latest arrivals</h2>
      <ol>
        {pods.map((pod) => (
          <li key={pod.key}>
            <PodChip pod={pod} withNode />
          </li>
        ))}
      </ol>
      <p class="muted">Choose a pod to see why it is there.</p>
    </section>
  );
}
