import { Signal } from "../state/signal";
import { capitalised } from "../ui/format";
import { get } from "./client";

export interface Kind {
  /** As kubectl names it: "pods", "deployments.apps". */
  id: string;
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  subresources: string[];
}

interface Served {
  name: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
}

/** Every kind that can be listed, in its preferred version. It is incomplete until `discovered`. */
export const catalog = new Signal<Kind[]>([]);
export const discovered = new Signal(false);

const rootOf = (apiVersion: string) => (apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`);
export const groupOf = (apiVersion: string) => apiVersion.split("/").at(-2) ?? "";

export async function kindsIn(apiVersion: string): Promise<Kind[]> {
  const { resources } = await get<{ resources: Served[] }>(rootOf(apiVersion));
  const group = groupOf(apiVersion);
  return resources
    .filter(({ name, verbs }) => !name.includes("/") && verbs.includes("list"))
    .map(({ name, kind, namespaced, verbs }) => ({
      id: group ? `${name}.${group}` : name,
      apiVersion,
      kind,
      plural: name,
      namespaced,
      verbs,
      subresources: resources.flatMap((each) =>
        each.name.startsWith(`${name}/`) ? each.name.split("/").slice(1) : [],
      ),
    }));
}

export async function discover(): Promise<void> {
  // Pods and nodes need not wait for the other groups.
  if (!catalog.value.length) catalog.set(await kindsIn("v1"));
  const { groups } = await get<{ groups: { versions: { groupVersion: string }[] }[] }>("/apis");
  const versions = ["v1", ...groups.flatMap((group) => group.versions.map((each) => each.groupVersion))];
  const kinds = (await Promise.all(versions.map(kindsIn))).flat();
  const preferred = kinds.filter((kind) => kinds.find((each) => each.id === kind.id) === kind);
  if (JSON.stringify(preferred) !== JSON.stringify(catalog.value)) catalog.set(preferred);
  discovered.set(true);
}

export function kindOf(object: { apiVersion: string; kind: string }): Kind | undefined {
  return catalog.value.find(
    (each) => each.kind === object.kind && groupOf(each.apiVersion) === groupOf(object.apiVersion),
  );
}

export function pathOf(kind: Kind, namespace?: string | null, name?: string): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${rootOf(kind.apiVersion)}${scope}/${kind.plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}

/** "Storage classes", from StorageClass and storageclasses. */
export function titleOf({ kind, plural }: Kind): string {
  let at = 0;
  const words = kind.split(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/).map((word, index, all) => {
    const start = at;
    at += word.length;
    return /^[A-Z]+$/.test(word) && index < all.length - 1
      ? word
      : plural.slice(start, index < all.length - 1 ? at : undefined);
  });
  const title = plural.startsWith(kind.slice(0, -1).toLowerCase()) ? words.join(" ") : plural;
  return capitalised(title);
}
