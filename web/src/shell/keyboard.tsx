import { createHref, go, href, NO_PANEL } from "../state/route";
import { ask } from "../ui/overlays";

const SHORTCUTS: [key: string, does: string, run: () => void][] = [
  ["m", "Map", () => go(href({}, "map"))],
  ["p", "Pods", () => go(href({}, "pods"))],
  ["n", "Nodes", () => go(href({}, "nodes"))],
  ["s", "Scheduler", () => go(href({}, "scheduler"))],
  ["c", "Create", () => go(createHref("Pod"))],
  ["/", "Search this view", () => document.querySelector<HTMLElement>("main input[type=search]")?.focus()],
  ["Escape", "Close the panel", () => go(href(NO_PANEL))],
  ["?", "This list", showShortcuts],
];

const ELSEWHERE = [
  ["Arrows", "Move through a list, the tabs or the heat map"],
  ["Ctrl+Enter", "Save, in an editor"],
];

export function showShortcuts(): void {
  const rows = [...SHORTCUTS, ...ELSEWHERE].map(([key, does]) => (
    <div key={key}>
      <dt>
        <kbd>{key}</kbd>
      </dt>
      <dd>{does}</dd>
    </div>
  ));
  ask({ title: "Keyboard shortcuts", body: <dl class="facts">{rows}</dl> });
}

export function onShortcut(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const typing = (event.target as HTMLElement).closest("input, select, .cm-editor");
  if (document.querySelector("dialog") || (typing && event.key !== "Escape")) return;
  const run = SHORTCUTS.find(([key]) => key === event.key)?.[2];
  if (!run) return;
  event.preventDefault();
  run();
}
