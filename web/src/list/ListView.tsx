import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { type Kind, pathOf, titleOf } from "../api/catalog";
import { get, messageOf } from "../api/client";
import type { KubeObject } from "../api/types";
import { TEMPLATES } from "../detail/templates";
import type { Item } from "../state/cluster";
import { snapshot } from "../state/connection";
import { useListing, useLoaded } from "../state/hooks";
import { adjust, createHref, openHref, route } from "../state/route";
import { useSignal } from "../state/signal";
import { FilterField } from "../ui/FilterField";
import { number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Failure, Segments, Select } from "../ui/parts";
import { type Column, NAMESPACE, nodeColumns, POD_COLUMNS, tableColumns } from "./columns";
import { sorter } from "./ordering";
import { parseSelector } from "./selector";
import { VirtualTable } from "./VirtualTable";

function NamespacePicker({ chosen }: { chosen: string }) {
  const { value } = useLoaded((signal) => get<{ items: KubeObject[] }>("/api/v1/namespaces", { signal }), "", 3000);
  const names = new Set(["", ...(value?.items.map((each) => each.metadata.name) ?? []), chosen]);
  return (
    <Select
      label="Namespace"
      value={chosen}
      options={[...names].map((name) => [name, name || "All"])}
      onChange={(ns) => adjust({ ns })}
    />
  );
}

function readSelector(text: string) {
  try {
    return { matches: parseSelector(text) };
  } catch (error) {
    return { matches: () => false, problem: messageOf(error) };
  }
}

/** Unlike lowering each cell's case, a pattern makes no garbage. */
const patternOf = (word: string) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");

interface Props<T> {
  kind: Kind;
  columns: Column<T>[];
  rows: T[];
  loading: boolean;
  error?: string;
  children?: ComponentChildren;
}

function List<T extends Item>({ kind, columns: own, rows, loading, error, children }: Props<T>) {
  const { ns = "", q = "", l = "", sort = kind.kind === "Event" ? "Age" : "Name", open } = useSignal(route).params;
  const title = titleOf(kind);
  const selector = useMemo(() => readSelector(l), [l]);
  const longestName = useMemo(() => rows.reduce((most, row) => Math.max(most, row.name.length), 0), [rows]);
  // An event's name says nothing that its other columns do not.
  const nameWidth = kind.kind === "Event" ? 16 : Math.max(14, Math.min(1.2 * longestName + 6, 54));
  const columns = useMemo(() => {
    const name: Column<T> = {
      title: "Name",
      width: nameWidth,
      text: (row) => row.name,
      order: (row) => row.order,
      cell: (row) => <a href={openHref(kind.id, row.namespace, row.name)}>{row.name}</a>,
    };
    const all = [name, ...own];
    return kind.namespaced ? all.toSpliced(kind.id === "pods" ? 2 : 1, 0, NAMESPACE) : all;
  }, [kind, own, nameWidth]);
  const descending = sort.startsWith("-");
  const by = columns.find((each) => each.title === sort.replace(/^-/, "")) ?? (columns[0] as Column<T>);
  const sorted = useMemo(() => sorter(by, descending), [by, descending]);
  const ordered = useMemo(() => sorted(rows), [rows, sorted]);
  const shown = useMemo(() => {
    const words = q.split(/\s+/).filter(Boolean).map(patternOf);
    const texts = columns.flatMap((column) => column.text ?? []);
    let rest = kind.namespaced && ns ? ordered.filter((row) => row.namespace === ns) : ordered;
    if (l) rest = rest.filter((row) => selector.matches(row.labels));
    for (const word of words) rest = rest.filter((row) => texts.some((text) => word.test(text(row))));
    return rest;
  }, [ordered, columns, kind, ns, q, l, selector]);

  return (
    <div class="page list">
      <header class="heading">
        <h1>{title}</h1>
        <span class="muted" role="status" aria-label="Rows">
          {loading
            ? "Loading…"
            : number(shown.length) + (shown.length < rows.length ? ` of ${number(rows.length)}` : "")}
        </span>
        <span class="spacer" />
        {kind.verbs.includes("create") && (
          <a class="button" href={createHref(Object.hasOwn(TEMPLATES, kind.kind) ? kind.kind : kind.id)}>
            <Icon name="plus" /> New <span class="when-wide">{kind.kind}</span>
          </a>
        )}
      </header>
      <div class="toolbar">
        <FilterField param="q" label="Search" />
        <FilterField param="l" label="Label selector" placeholder="Labels: app=web" invalid={!!selector.problem} />
        {kind.namespaced && <NamespacePicker chosen={ns} />}
        {children}
      </div>
      <Failure error={selector.problem ?? error} />
      <div class="sheet">
        <VirtualTable
          label={title}
          columns={columns}
          rows={shown}
          selected={(row) => open === `${kind.id}/${row.key}`}
          sort={{ title: by.title, descending }}
          onSort={(next) => adjust({ sort: next === by.title && !descending ? `-${next}` : next })}
        />
        {!loading && !shown.length && <p class="empty">{rows.length ? "Nothing matches." : "There are none yet."}</p>}
      </div>
    </div>
  );
}

function PodList({ kind }: { kind: Kind }) {
  const now = useSignal(snapshot);
  const { only = "" } = useSignal(route).params;
  const rows = useMemo(() => [...(only ? now.cluster.pending : now.cluster.pods).values()], [now, only]);
  return (
    <List kind={kind} columns={POD_COLUMNS} rows={rows} loading={!now.cluster.synced}>
      <Segments
        label="Which pods"
        value={only}
        options={[
          ["", "All"],
          ["pending", "Without a node"],
        ]}
        onChange={(next) => adjust({ only: next })}
      />
    </List>
  );
}

function NodeList({ kind }: { kind: Kind }) {
  const now = useSignal(snapshot);
  const columns = useMemo(() => nodeColumns(now.cluster), [now]);
  return <List kind={kind} columns={columns} rows={now.cluster.sortedNodes()} loading={!now.cluster.synced} />;
}

function TableList({ kind }: { kind: Kind }) {
  const { value, error } = useListing(pathOf(kind, useSignal(route).params.ns));
  const columns = useMemo(() => (value ? tableColumns(value) : []), [value]);
  return <List kind={kind} columns={columns} rows={value?.rows ?? []} loading={!value} error={error} />;
}

export function ListView({ kind }: { kind: Kind }) {
  const View = kind.id === "pods" ? PodList : kind.id === "nodes" ? NodeList : TableList;
  return <View kind={kind} />;
}
