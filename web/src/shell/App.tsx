import { useEffect } from "preact/hooks";
import { catalog, discovered, titleOf } from "../api/catalog";
import { unauthorized } from "../api/client";
import { Panel } from "../detail/Panel";
import { KindsView } from "../list/KindsView";
import { ListView } from "../list/ListView";
import { MapView } from "../map/MapView";
import { SchedulerView } from "../scheduler/SchedulerView";
import { connection } from "../state/connection";
import { route } from "../state/route";
import { useSignal } from "../state/signal";
import { Overlays } from "../ui/overlays";
import { Notice } from "../ui/parts";
import { onShortcut } from "./keyboard";
import { Navigation } from "./Navigation";
import { TopBar } from "./TopBar";

const VIEWS = new Map([
  ["map", { title: "Cluster map", View: MapView }],
  ["scheduler", { title: "Scheduler", View: SchedulerView }],
  ["kinds", { title: "All kinds", View: KindsView }],
]);

function Outage() {
  const [refused, state] = [useSignal(unauthorized), useSignal(connection)];
  if (refused) {
    return (
      <Notice tone="bad">
        You are not logged in. Open the link that <code>kubesim up</code> printed: it ends in <code>?token=…</code>
      </Notice>
    );
  }
  return state === "reconnecting" ? (
    <Notice tone="wait">
      The connection to the simulator is lost. What you see may be out of date until it is back.
    </Notice>
  ) : null;
}

export function App() {
  const { view, params } = useSignal(route);
  const kinds = useSignal(catalog);
  const complete = useSignal(discovered);
  const fixed = VIEWS.get(view);
  const kind = kinds.find((each) => each.id === view);
  const title = fixed?.title ?? (kind ? titleOf(kind) : view);
  const hasPanel = !!(params.open || params.create);
  useEffect(() => {
    document.title = `${params.open?.split("/").at(-1) ?? title} · kubesim`;
  }, [title, params.open]);
  useEffect(() => addEventListener("keydown", onShortcut), []);

  return (
    <div class={hasPanel ? "app with-panel" : "app"}>
      <TopBar />
      <Navigation />
      <div class="outage">
        <Outage />
      </div>
      <main tabIndex={-1}>
        {fixed && <fixed.View />}
        {kind && <ListView key={kind.id} kind={kind} />}
        {!fixed && !kind && complete && (
          <div class="empty">
            <h1>No such kind</h1>
            <p>
              The cluster does not serve “{view}”. <a href="#/kinds">See all kinds</a>
            </p>
          </div>
        )}
      </main>
      {hasPanel && <Panel />}
      <Overlays />
    </div>
  );
}
