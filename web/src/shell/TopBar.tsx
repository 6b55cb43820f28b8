import { connection, useCluster } from "../state/connection";
import { createHref, route } from "../state/route";
import { useSignal } from "../state/signal";
import { theme, toggleTheme } from "../state/theme";
import { percent } from "../ui/format";
import { Icon, type IconName } from "../ui/Icon";
import { Badge } from "../ui/parts";
import { askExport, askImport, askReset } from "./transfer";

function Liveness() {
  const state = useSignal(connection);
  const { nodes, pods, expected } = useCluster();
  const loading = expected ? `Loading ${percent((nodes.size + pods.size) / expected)}` : "Connecting…";
  const text = { live: "Live", reconnecting: "Reconnecting…", connecting: loading }[state];
  return (
    <span role="status" aria-label="Connection">
      <Badge text={text} tone={state === "live" ? "good" : "wait"} />
    </span>
  );
}

function Tool({ label, icon, onClick }: { label: string; icon: IconName; onClick(): void }) {
  return (
    <button type="button" class="quiet" title={label} onClick={onClick}>
      <Icon name={icon} />
      <span class="when-wide">{label}</span>
    </button>
  );
}

export function TopBar() {
  useSignal(route);
  const dark = useSignal(theme) === "dark";
  return (
    <header class="top">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <a class="brand" href="#/map">
        <img src="/kubesim/ui/icon.svg" alt="" width="26" height="26" />
        <span class="when-wide">kubesim</span>
      </a>
      <Liveness />
      <span class="spacer" />
      <Tool label="Import" icon="upload" onClick={askImport} />
      <Tool label="Export" icon="download" onClick={askExport} />
      <Tool label="Reset" icon="reset" onClick={askReset} />
      <button type="button" class="quiet" aria-label={dark ? "Light theme" : "Dark theme"} onClick={toggleTheme}>
        <Icon name={dark ? "sun" : "moon"} />
      </button>
      <a class="button primary" href={createHref("Pod")}>
        <Icon name="plus" />
        <span class="when-wide">Create</span>
      </a>
    </header>
  );
}
