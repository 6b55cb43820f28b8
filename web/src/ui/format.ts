import type { Taint } from "../api/types";

const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const short = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const BYTE_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

export const number = (value: number) => exact.format(value);
export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const naturalKey = (text: string) =>
  text.replace(/\d+/g, (digits) => String.fromCharCode(48 + digits.length) + digits);
export const taintText = ({ key, value, effect }: Taint) => `${key}${value ? `=${value}` : ""}:${effect}`;
export const width = (share: number) => ({ width: `${(100 * Math.max(0, Math.min(share, 1))).toFixed(2)}%` });

/** Never 0% of something, nor 100% while there is room. */
export function percent(share: number): string {
  const rounded = Math.round(100 * share);
  return share > 0 && !rounded ? "<1%" : `${share < 1 ? Math.min(rounded, 99) : rounded}%`;
}

export function amount(resource: string, value: number): string {
  if (resource === "cpu") {
    return value && value < 1000 ? `${value}m` : number(value < 1e5 ? value / 1000 : Math.floor(value / 100) / 10);
  }
  if (!/^(memory|ephemeral-storage|hugepages-.*)$/.test(resource)) return number(value);
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTE_UNITS.length - 1);
  return short.format(value / 1024 ** power) + BYTE_UNITS[power];
}

export function age(time: string | undefined): string {
  if (!time) return "";
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

export function duration(seconds: number): string {
  if (seconds >= 1) return `${seconds.toFixed(2)} s`;
  return seconds >= 1e-3 ? `${(seconds * 1e3).toFixed(1)} ms` : `${(seconds * 1e6).toFixed(1)} µs`;
}

export function cellText(cell: unknown): string {
  if (cell === null || cell === undefined || cell === "<none>" || cell === "<unset>") return "";
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell);
}
