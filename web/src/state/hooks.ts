import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { messageOf, pause } from "../api/client";
import type { Table } from "../api/types";
import { follow, type TableRow } from "../api/watch";
import { naturalKey } from "../ui/format";
import type { Item } from "./cluster";
import { throttled } from "./signal";

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** Loads when `key` changes, and again every `milliseconds` if that is given. The last value stays meanwhile. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, key: string, milliseconds = 0): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const attempt = () =>
      load(signal).then(
        (value) => signal.aborted || setLoaded({ value }),
        (error) => signal.aborted || setLoaded(({ value }) => ({ value, error: messageOf(error) })),
      );
    (async () => {
      await attempt();
      while (milliseconds && !signal.aborted) {
        await pause(milliseconds);
        if (!document.hidden && !signal.aborted) await attempt();
      }
    })();
    return () => controller.abort();
  }, [key, milliseconds]);
  return loaded;
}

export interface Listed extends Item, TableRow {}

export interface Listing {
  columns: Table["columnDefinitions"];
  rows: Listed[];
}

function listed(row: TableRow): Listed {
  const { namespace = "", name, creationTimestamp: created = "", labels = {} } = row.object.metadata;
  return {
    ...row,
    key: namespace ? `${namespace}/${name}` : name,
    order: naturalKey(name),
    namespace,
    name,
    created,
    labels,
  };
}

/** The server's Table of a collection, kept up to date. With `only`, that one object, whole. */
export function useListing(path: string, only?: string): Loaded<Listing> {
  const [loaded, setLoaded] = useState<Loaded<Listing> & { path?: string }>({});
  useEffect(() => {
    let columns: Listing["columns"] = [];
    let following = true;
    const rows = new Map<string, Listed>();
    const publish = () => following && setLoaded({ path, value: { columns, rows: [...rows.values()] } });
    const publishSoon = throttled(publish, () => (rows.size > 1000 ? 400 : 20));
    const query = only && {
      includeObject: "Object",
      fieldSelector: `metadata.name=${only.replace(/[\\,=]/g, "\\$&")}`,
    };
    const stop = follow(path, query || {}, {
      listed(definitions, all) {
        columns = definitions;
        rows.clear();
        for (const row of all.map(listed)) rows.set(row.key, row);
        publish();
      },
      changed(changed, deleted) {
        const row = listed(changed);
        if (deleted) rows.delete(row.key);
        else rows.set(row.key, row);
        publishSoon();
      },
      failed: (error) => setLoaded((last) => ({ path, value: last.path === path ? last.value : undefined, error })),
    });
    return () => {
      following = false;
      stop();
    };
  }, [path, only]);
  return loaded.path === path ? loaded : {};
}

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current as HTMLElement;
    const observer = new ResizeObserver(() => setSize({ width: target.clientWidth, height: target.clientHeight }));
    observer.observe(target);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** Renders again now and then, so that ages advance. */
export function useClock(): void {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 5000);
    return () => clearInterval(timer);
  }, []);
}
