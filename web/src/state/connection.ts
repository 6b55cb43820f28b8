import { discover } from "../api/catalog";
import { send } from "../api/client";
import { Cluster, type NodeRun, type PodRun } from "./cluster";
import { Signal, throttled, useSignal } from "./signal";

interface Frame {
  expected?: number;
  nodes?: NodeRun[];
  pods?: PodRun[];
  synced?: true;
}

const RETRY_MILLISECONDS = 1000;
export const LARGE = 5000;

export const connection = new Signal<"connecting" | "live" | "reconnecting">("connecting");
/** The cluster changes in place; this gets a new value when it has. */
export const snapshot = new Signal({ cluster: new Cluster() });

export const useCluster = () => useSignal(snapshot).cluster;

const ignore = () => {};

export function followCluster(): void {
  const cluster = new Cluster();
  // After a break, the old picture stays until the new one is whole.
  const publish = () => (cluster.synced || connection.value === "connecting") && snapshot.set({ cluster });
  const publishSoon = throttled(publish, () => (cluster.pods.size > LARGE ? (cluster.synced ? 1000 : 600) : 40));
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/kubesim/ui/overview`);
  socket.onopen = () => discover().catch(ignore);
  socket.onmessage = ({ data }) => {
    const frame: Frame = JSON.parse(data);
    cluster.expected = frame.expected ?? cluster.expected;
    for (const run of frame.nodes ?? []) cluster.takeNodes(run);
    for (const run of frame.pods ?? []) cluster.takePods(run);
    if (!frame.synced) return publishSoon();
    cluster.synced = true;
    connection.set("live");
    publish();
  };
  socket.onclose = () => {
    connection.set("reconnecting");
    // A WebSocket does not tell why it was refused; a request does.
    send("GET", "/api").catch(ignore);
    setTimeout(followCluster, RETRY_MILLISECONDS);
  };
}
