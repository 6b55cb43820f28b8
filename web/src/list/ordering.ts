import type { Item } from "../state/cluster";
import { naturalKey } from "../ui/format";
import type { Column } from "./columns";

interface Entry<T> {
  row: T;
  key: string | number;
}

const compare = <V>(a: V, b: V) => (a < b ? -1 : a > b ? 1 : 0);

/** Sorts by one column, again and again. A row never changes, so only those that are new since last time are sorted. */
export function sorter<T extends Item>(column: Column<T>, descending: boolean): (rows: T[]) => T[] {
  const sign = descending ? -1 : 1;
  const byKey = (a: Entry<T>, b: Entry<T>) =>
    sign * compare(a.key, b.key) || compare(a.row.order, b.row.order) || compare(a.row.key, b.row.key);
  let entries: Entry<T>[] = [];
  return (rows) => {
    const keys = new Map<string, string>();
    const byText = (row: T) => {
      const text = column.text?.(row) ?? "";
      if (!keys.has(text)) keys.set(text, naturalKey(text));
      return keys.get(text) as string;
    };
    const fresh = new Set(rows);
    const kept = entries.filter(({ row }) => fresh.delete(row));
    const added = [...fresh].map((row) => ({ row, key: (column.order ?? byText)(row) }));
    entries = merged(kept, added.sort(byKey), byKey);
    return entries.map(({ row }) => row);
  };
}

/** Each of the `few` finds its place by bisection, since comparing is what takes the time. */
function merged<V>(many: V[], few: V[], order: (a: V, b: V) => number): V[] {
  const all: V[] = [];
  let taken = 0;
  for (const item of few) {
    let [low, high] = [taken, many.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order(many[middle] as V, item) <= 0) low = middle + 1;
      else high = middle;
    }
    while (taken < low) all.push(many[taken++] as V);
    all.push(item);
  }
  return all.concat(many.slice(taken));
}
