import { AS_TABLE, get, messageOf, pause, send } from "./client";
import type { Table } from "./types";

export type TableRow = Table["rows"][number];

export interface Follower {
  listed(columns: Table["columnDefinitions"], rows: TableRow[]): void;
  changed(row: TableRow, deleted: boolean): void;
  failed(message: string): void;
}

const PAGE_SIZE = "1000";
const RETRY_MILLISECONDS = 1000;

async function* linesOf(response: Response): AsyncGenerator<string> {
  const reader = (response.body as NonNullable<Response["body"]>).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

async function listAndWatch(path: string, query: Record<string, string>, follower: Follower, signal: AbortSignal) {
  const url = (more: Record<string, string>) => `${path}?${new URLSearchParams({ ...query, ...more })}`;
  const options = { accept: AS_TABLE, signal };
  const { columnDefinitions, rows, metadata } = await get<Table>(url({ limit: PAGE_SIZE }), options);
  for (let next = metadata.continue; next; ) {
    const page = await get<Table>(url({ limit: PAGE_SIZE, continue: next }), options);
    rows.push(...page.rows);
    next = page.metadata.continue;
  }
  follower.listed(columnDefinitions, rows);
  const stream = await send("GET", url({ watch: "true", resourceVersion: metadata.resourceVersion }), options);
  for await (const line of linesOf(stream)) {
    const event: { type: string; object: Table } = JSON.parse(line);
    if (event.type === "ERROR") return;
    for (const row of event.object.rows) follower.changed(row, event.type === "DELETED");
  }
}

/** Lists and watches until the returned function is called. A hidden tab lets go of its connection. */
export function follow(path: string, query: Record<string, string>, follower: Follower): () => void {
  let current = new AbortController();
  const restart = async () => {
    current.abort();
    current = new AbortController();
    const { signal } = current;
    while (!signal.aborted && !document.hidden) {
      await listAndWatch(path, query, follower, signal).catch((error) => {
        if (!signal.aborted) follower.failed(messageOf(error));
      });
      await pause(RETRY_MILLISECONDS);
    }
  };
  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    current.abort();
  };
}
