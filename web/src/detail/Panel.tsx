import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { catalog, discovered, type Kind, pathOf } from "../api/catalog";
import type { KubeObject } from "../api/types";
import { Decision } from "../decision/Decision";
import { useListing } from "../state/hooks";
import { adjust, href, NO_PANEL, route } from "../state/route";
import { useSignal } from "../state/signal";
import { capitalised, cellText } from "../ui/format";
import { Guarded } from "../ui/Guarded";
import { Icon } from "../ui/Icon";
import { Badge, Failure } from "../ui/parts";
import { Actions } from "./Actions";
import { Create } from "./Create";
import { Edit } from "./Edit";
import { Events } from "./Events";
import { Overview } from "./Overview";

function Frame({
  above,
  title,
  status,
  children,
}: {
  above?: string;
  title: string;
  status?: string;
  children?: ComponentChildren;
}) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <>
      <header>
        <div>
          <p class="muted">{above}</p>
          <h2 ref={heading} tabIndex={-1}>
            {title}
          </h2>
          {status && <Badge text={status} />}
        </div>
        <a class="button quiet" href={href(NO_PANEL)} aria-label="Close the panel">
          <Icon name="cross" />
        </a>
      </header>
      {children}
    </>
  );
}

function Tabs({ tabs, current }: { tabs: string[]; current: string }) {
  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = move && tabs.at((tabs.indexOf(current) + move) % tabs.length);
    if (!next) return;
    adjust({ tab: next });
    document.getElementById(`tab-${next}`)?.focus();
  }
  return (
    <div role="tablist" onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          id={`tab-${tab}`}
          aria-controls={`body-${tab}`}
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => adjust({ tab })}
        >
          {capitalised(tab)}
        </button>
      ))}
    </div>
  );
}

function Detail({ kind, namespace, name }: { kind: Kind; namespace?: string; name: string }) {
  const { value: listing, error } = useListing(pathOf(kind, namespace), name);
  const { tab } = useSignal(route).params;
  const visited = useRef(new Set<string>());
  const row = listing?.rows[0];
  const above = namespace ? `${kind.kind} in ${namespace}` : kind.kind;
  if (!listing || !row) {
    return (
      <Frame above={above} title={name}>
        <div class="tab-body">
          <Failure error={error} />
          {listing && <p class="empty">This {kind.kind} does not exist, or was deleted.</p>}
        </div>
      </Frame>
    );
  }
  const object = row.object as KubeObject;
  const status = cellText(row.cells[listing.columns.findIndex((column) => column.name === "Status")]);
  const tabs = [...(kind.id === "pods" ? ["decision"] : []), "overview", "edit", "events"];
  const current = tabs.find((each) => each === tab) ?? (tabs[0] as string);
  // A tab stays as it was left, down to its scrolling.
  visited.current.add(current);
  const bodies: Record<string, ComponentChildren> = {
    decision: <Decision pod={object} />,
    overview: <Overview kind={kind} object={object} listing={listing} />,
    edit: <Edit kind={kind} object={object} />,
    events: current === "events" && <Events object={object} />,
  };
  return (
    <Frame
      above={above}
      title={name}
      status={
        object.metadata.deletionTimestamp
          ? "Terminating"
          : status.replace("Ready,SchedulingDisabled", (all) => (status === all ? "Cordoned" : "Ready, cordoned"))
      }
    >
      <div class="tab-bar">
        <Tabs tabs={tabs} current={current} />
        <Actions kind={kind} object={object} />
      </div>
      <div class="tab-stack">
        {tabs.map((each) => (
          <div
            key={each}
            role="tabpanel"
            // biome-ignore lint/a11y/noNoninteractiveTabindex: only a focused region scrolls by keyboard.
            tabIndex={0}
            id={`body-${each}`}
            aria-labelledby={`tab-${each}`}
            inert={each !== current}
            class={each === "edit" ? "tab-body fill" : "tab-body"}
          >
            <Guarded>{visited.current.has(each) && bodies[each]}</Guarded>
          </div>
        ))}
      </div>
    </Frame>
  );
}

export function Panel() {
  const { open = "", create } = useSignal(route).params;
  const [id, ...rest] = open.split("/");
  const kinds = useSignal(catalog);
  const kind = kinds.find((each) => each.id === id);
  const complete = useSignal(discovered);
  const opener = useRef(document.activeElement as HTMLElement | null);
  useLayoutEffect(() => {
    const target = opener.current;
    // Once the view behind the panel is shown again.
    return () =>
      void requestAnimationFrame(() => (target?.isConnected ? target : document.querySelector("main"))?.focus());
  }, []);
  return (
    <aside class="panel" aria-label="Details">
      {create ? (
        <Frame title="Create">
          <Create key={create} template={create} />
        </Frame>
      ) : kind && rest.length === (kind.namespaced ? 2 : 1) && rest.every(Boolean) ? (
        <Detail key={open} kind={kind} namespace={rest.at(-2)} name={rest.at(-1) as string} />
      ) : (
        <Frame title={complete ? "No such object" : "Loading…"} />
      )}
    </aside>
  );
}
