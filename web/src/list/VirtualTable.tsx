import { useRef, useState } from "preact/hooks";
import type { Item } from "../state/cluster";
import { useClock, useSize } from "../state/hooks";
import { Icon } from "../ui/Icon";
import type { Column } from "./columns";

const ROW_HEIGHT = 38;
const SPARE_ROWS = 8;

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  selected(row: T): boolean;
  sort: { title: string; descending: boolean };
  onSort(title: string): void;
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as HTMLElement).closest("tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const link = next?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest" });
}

/** Only the rows in sight exist; two spacers stand for the rest. */
export function VirtualTable<T extends Item>({ label, columns, rows, selected, sort, onSort }: Props<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const count = Math.ceil(useSize(frame).height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, rows.length - count));
  const visible = rows.slice(first, first + count);
  const characters = columns.reduce((sum, column) => sum + column.width, 0);
  const spacer = (skipped: number) => skipped > 0 && <tr class="gap" style={{ height: `${skipped * ROW_HEIGHT}px` }} />;
  const direction = sort.descending ? "descending" : "ascending";
  useClock();

  return (
    <div
      ref={frame}
      class="virtual"
      onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <table
        aria-label={label}
        aria-rowcount={rows.length + 1}
        style={{ minWidth: `${characters * 0.45}rem` }}
        onKeyDown={moveFocus}
      >
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ title, width }) => (
              <th
                key={title}
                style={{ width: `${(100 * width) / characters}%` }}
                aria-sort={title === sort.title ? direction : undefined}
              >
                <button type="button" onClick={() => onSort(title)}>
                  {title}
                  {title === sort.title && <Icon name={sort.descending ? "down" : "up"} />}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {spacer(first)}
          {visible.map((row, index) => (
            <tr key={row.key} aria-rowindex={first + index + 2} class={selected(row) ? "selected" : ""}>
              {columns.map((column) => (
                <td key={column.title} title={column.text?.(row)}>
                  {(column.cell ?? column.text)?.(row)}
                </td>
              ))}
            </tr>
          ))}
          {spacer(rows.length - first - visible.length)}
        </tbody>
      </table>
    </div>
  );
}
