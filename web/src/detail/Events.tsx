import { get } from "../api/client";
import type { KubeObject } from "../api/types";
import { useLoaded } from "../state/hooks";
import { age } from "../ui/format";
import { Badge, Failure } from "../ui/parts";

interface KubeEvent extends KubeObject {
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string;
  eventTime?: string;
  series?: { count: number; lastObservedTime: string };
  involvedObject: { uid?: string };
}

const timeOf = (event: KubeEvent) =>
  event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? "";

export function Events({ object: { kind, metadata } }: { object: KubeObject }) {
  const fields = { kind, name: metadata.name.replace(/[\\,=]/g, "\\$&") };
  const fieldSelector = Object.entries(fields).map(([field, value]) => `involvedObject.${field}=${value}`);
  const path = `/api/v1${metadata.namespace ? `/namespaces/${metadata.namespace}` : ""}/events?fieldSelector=${encodeURIComponent(fieldSelector.join())}`;
  const { value, error } = useLoaded((signal) => get<{ items: KubeEvent[] }>(path, { signal }), path, 1500);
  // An earlier object of this name had events of its own. A kubelet gives a node's name as its UID.
  const events = value?.items.filter(
    ({ involvedObject: { uid } }) => !uid || uid === metadata.uid || uid === metadata.name,
  );
  return (
    <>
      <Failure error={error} />
      {events?.length === 0 && <p class="empty">No events.</p>}
      <ol class="timeline">
        {events
          ?.sort((a, b) => Date.parse(timeOf(a)) - Date.parse(timeOf(b)))
          .reverse()
          .map((event) => {
            const count = event.series?.count ?? event.count ?? 1;
            return (
              <li key={event.metadata.uid}>
                <Badge text={event.reason ?? "Event"} tone={event.type === "Warning" ? "bad" : "plain"} />
                <time dateTime={timeOf(event)}>
                  {count > 1 && `${count} times, last `}
                  {age(timeOf(event))} ago
                </time>
                <p>{event.message}</p>
              </li>
            );
          })}
      </ol>
    </>
  );
}
