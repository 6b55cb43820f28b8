// The whole view lives in the URL: #/VIEW?open=KIND/NAMESPACE/NAME&tab=...
import { Signal } from "./signal";

export interface Route {
  /** "map", "scheduler", "kinds", or a kind's id. */
  view: string;
  params: Record<string, string | undefined>;
}

type Changes = Route["params"];

const TYPING_MILLISECONDS = 300;
let unwritten: ReturnType<typeof setTimeout> | undefined;

function read(hash: string): Route {
  const [, view, query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { view: view || "map", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Signal(read(location.hash));
addEventListener("hashchange", () => show(location.hash));

function show(hash: string): void {
  clearTimeout(unwritten);
  route.set(read(hash));
}

export function href(changes: Changes, view = route.value.view): string {
  const kept = view === route.value.view ? route.value.params : { ns: route.value.params.ns };
  const entries = Object.entries({ ...kept, ...changes }).filter((entry): entry is [string, string] => !!entry[1]);
  const query = String(new URLSearchParams(entries)).replaceAll("%2F", "/");
  return `#/${view}${query && `?${query}`}`;
}

export function go(to: string): void {
  location.hash = to;
}

/** Changes the view without adding to the browser's history. */
export function adjust(changes: Changes): void {
  history.replaceState(null, "", href(changes));
  show(location.hash);
}

/** The address follows once the typing pauses. Browsers take time over each new one, and limit their number. */
export function adjustAsTyped(changes: Changes): void {
  const to = href(changes);
  show(to);
  unwritten = setTimeout(() => history.replaceState(null, "", to), TYPING_MILLISECONDS);
}

export const NO_PANEL = { open: undefined, tab: undefined, node: undefined, create: undefined };

export const reference = (kind: string, namespace: string | undefined, name: string) =>
  [kind, namespace, name].filter(Boolean).join("/");

export const openHref = (kind: string, namespace: string | undefined, name: string) =>
  href({ ...NO_PANEL, open: reference(kind, namespace, name) });

export const createHref = (template: string) => href({ ...NO_PANEL, create: template });
