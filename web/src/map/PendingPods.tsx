import type { Cluster, Pod } from "../state/cluster";
import { href } from "../state/route";
import { counted, number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { PodChips } from "./PodChips";
import { reasonOf } from "./reason";

const REASONS_SHOWN = 4;

export function PendingPods({ cluster }: { cluster: Cluster }) {
  if (!cluster.pending.size) return null;
  const byMessage = new Map<string, Pod[]>();
  for (const pod of cluster.pending.values()) {
    const reason = reasonOf(pod);
    if (!byMessage.get(reason)?.push(pod)) byMessage.set(reason, [pod]);
  }
  const groups = [...byMessage].sort(([, a], [, b]) => b.length - a.length);
  const all = href({ only: "pending", ns: undefined }, "pods");
  return (
    <section class="pending" aria-label="Pending pods">
      <header>
        <h2>
          <Icon name="clock" /> {number(cluster.pending.size)} pending
        </h2>
        <a href={all}>
          {groups.length > REASONS_SHOWN
            ? `List all, with ${counted(groups.length - REASONS_SHOWN, "more reason")}`
            : "List all"}
        </a>
      </header>
      {groups.slice(0, REASONS_SHOWN).map(([message, pods]) => (
        <div key={message} class="reason">
          <PodChips pods={pods} most={3} more={all} />
          <p>{message}</p>
        </div>
      ))}
    </section>
  );
}
