import type { Item } from "../state/cluster";
import { naturalKey } from "../ui/format";
import type { Column } from "./columns";

/** Sorts by one column. It starts from the last order, which makes the usual case, a few changed rows, linear. */
export function sorted<T extends Item>(rows: T[], last: T[], column: Column<T>, descending: boolean): T[] {
  const fresh = new Set(rows);
  const start = last.filter((row) => fresh.delete(row)).concat([...fresh]);
  const keys = new Map<string, string>();
  const byText = (row: T) => {
    const text = column.text?.(row) ?? "";
    if (!keys.has(text)) keys.set(text, naturalKey(text));
    return keys.get(text) as string;
  };
  const order = column.order ?? byText;
  const sign = descending ? -1 : 1;
  const compare = <V>(a: V, b: V) => (a < b ? -1 : a > b ? 1 : 0);
  return start
    .map((row) => ({ row, key: order(row) }))
    .sort((a, b) => sign * compare(a.key, b.key) || compare(a.row.order, b.row.order) || compare(a.row.key, b.row.key))
    .map(({ row }) => row);
}
