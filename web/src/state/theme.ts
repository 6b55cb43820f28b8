import { Signal } from "./signal";

const KEY = "kubesim-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const wanted = () => localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");

export const theme = new Signal("");

function apply(): void {
  document.documentElement.dataset.theme = wanted();
  theme.set(wanted());
}

/** Choosing what the system has goes back to following it. */
export function toggleTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  if ((next === "dark") === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  apply();
}

system.addEventListener("change", apply);
apply();
