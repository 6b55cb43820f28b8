import { useLayoutEffect, useRef } from "preact/hooks";
import { useCluster } from "../state/connection";
import { href, NO_PANEL, route } from "../state/route";
import { useSignal } from "../state/signal";
import { number } from "../ui/format";
import { Icon, type IconName } from "../ui/Icon";
import { showShortcuts } from "./keyboard";

const GROUPS: Record<string, [view: string, title: string, icon: IconName][]> = {
  Cluster: [
    ["map", "Map", "map"],
    ["pods", "Pods", "pod"],
    ["nodes", "Nodes", "node"],
    ["scheduler", "Scheduler", "sliders"],
  ],
  Workloads: [
    ["deployments.apps", "Deployments", "layers"],
    ["statefulsets.apps", "Stateful sets", "layers"],
    ["daemonsets.apps", "Daemon sets", "layers"],
    ["jobs.batch", "Jobs", "layers"],
  ],
  Storage: [
    ["persistentvolumes", "Volumes", "disk"],
    ["persistentvolumeclaims", "Claims", "disk"],
    ["storageclasses.storage.k8s.io", "Storage classes", "disk"],
  ],
  More: [
    ["priorityclasses.scheduling.k8s.io", "Priority classes", "up"],
    ["namespaces", "Namespaces", "map"],
    ["events", "Events", "clock"],
    ["kinds", "All kinds", "list"],
  ],
};

export function Navigation() {
  const { view: shown } = useSignal(route);
  const current = Object.values(GROUPS).some((links) => links.some(([view]) => view === shown)) ? shown : "kinds";
  const menu = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const element = menu.current as HTMLElement;
    const link = element.querySelector("[aria-current]") as HTMLElement;
    // In a narrow window the menu is one row, of which a part is in sight.
    const observer = new ResizeObserver(() => {
      element.scrollLeft = link.offsetLeft - (element.clientWidth - link.offsetWidth) / 2;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [current]);
  const { pods, nodes } = useCluster();
  const counts: Record<string, number> = { pods: pods.size, nodes: nodes.size };
  return (
    <nav ref={menu} aria-label="Views">
      {Object.entries(GROUPS).map(([group, links]) => (
        <div key={group}>
          <p>{group}</p>
          {links.map(([view, title, icon]) => (
            <a key={view} href={href(NO_PANEL, view)} aria-current={view === current ? "page" : undefined}>
              <Icon name={icon} />
              {title}
              {!!counts[view] && <span class="count">{number(counts[view])}</span>}
            </a>
          ))}
        </div>
      ))}
      <button type="button" class="quiet" onClick={showShortcuts}>
        <kbd>?</kbd> Shortcuts
      </button>
    </nav>
  );
}
