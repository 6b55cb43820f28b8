import { useState } from "preact/hooks";
import { catalog, discover, kindsIn, pathOf } from "../api/catalog";
import { ApiError, hasCode, send, warningsOf } from "../api/client";
import type { KubeObject } from "../api/types";
import { documentsIn, problemsOf, Refusal } from "../editor/documents";
import { useDraft } from "../editor/draft";
import { Editor } from "../editor/Editor";
import { snapshot } from "../state/connection";
import { adjust, go, href, NO_PANEL, openHref, route } from "../state/route";
import { toast } from "../ui/overlays";
import { Notice, Select } from "../ui/parts";
import { blank, node, TEMPLATES } from "./templates";

function templateFor(name: string): string {
  const { nodes } = snapshot.value.cluster;
  let free = nodes.size + 1;
  while (nodes.has(`node-${free}`)) free++;
  const kind = catalog.value.find((each) => each.id === name);
  const known = new Map(Object.entries({ ...TEMPLATES, Node: node(`node-${free}`, "zone-a") })).get(name);
  const text = known ?? (kind ? blank(kind.apiVersion, kind.kind, kind.namespaced) : "");
  return text.replace("namespace: default", () => `namespace: ${route.value.params.ns ?? "default"}`);
}

const wrong = (field: string, message: string) => new ApiError(422, message, [{ field, message }]);

/** `text` is sent as it was written, so the server reads it as it would a file. */
async function create(text: string, object: Partial<KubeObject> | null) {
  if (typeof object?.apiVersion !== "string" || !/^([\w-][\w.-]*\/)?\w+$/.test(object.apiVersion)) {
    throw wrong("apiVersion", "Required, such as v1 or apps/v1");
  }
  const kinds = await kindsIn(object.apiVersion).catch((error) => {
    throw hasCode(error, 404) ? wrong("apiVersion", `The cluster does not serve ${object.apiVersion}`) : error;
  });
  const kind = kinds.find((each) => each.kind === object.kind);
  if (!kind)
    throw wrong("kind", object.kind === "List" ? "Use Import for a List" : `Not a kind of ${object.apiVersion}`);
  const path = pathOf(kind, object.metadata?.namespace || route.value.params.ns || "default");
  const response = await send("POST", `${path}?fieldValidation=Strict`, { body: text, type: "application/yaml" });
  for (const warning of warningsOf(response)) toast(warning, "wait");
  const { metadata }: KubeObject = await response.json();
  if (!catalog.value.some((each) => each.id === kind.id)) await discover();
  return { title: `${kind.kind} ${metadata.name}`, link: openHref(kind.id, metadata.namespace, metadata.name) };
}

export function Create({ template }: { template: string }) {
  const [draft, setDraft] = useDraft<string>(`create/${template}`);
  const [done, setDone] = useState<string[]>([]);

  async function submit(text: string) {
    const documents = documentsIn(text);
    const made = [];
    for (const [index, document] of documents.entries()) {
      const [first, , end] = document.range;
      const start = text.slice(0, first).replace(/ +$/, "").length; // with its indentation
      try {
        made.push(await create(text.slice(start, end), document.toJS()));
      } catch (error) {
        if (!index) throw error;
        // Only what was not created stays, so that trying again makes nothing twice.
        setDone([...done, ...made.map((each) => each.title)]);
        setDraft(text.slice(start));
        await new Promise(requestAnimationFrame);
        throw new Refusal(problemsOf(error, text.slice(start)));
      }
    }
    setDraft(undefined);
    toast(`Created ${made.map((each) => each.title).join(", ")}.`);
    go(made.length === 1 && made[0] ? made[0].link : href(NO_PANEL));
  }

  const names = [...new Set([...Object.keys(TEMPLATES), template])];
  return (
    <div class="tab-body fill">
      <div class="toolbar">
        <Select
          label="Template"
          value={template}
          options={names.map((name) => [name, name])}
          onChange={(next) => adjust({ create: next })}
        />
        <span class="muted">or paste one or more objects.</span>
      </div>
      <Editor
        label="YAML to create"
        text={draft ?? templateFor(template)}
        onChange={setDraft}
        action="Create"
        onSubmit={submit}
        onDiscard={draft === undefined ? undefined : () => setDraft(undefined)}
      >
        {done.length > 0 && <Notice tone="wait">Created {done.join(", ")}. The text now holds only the rest.</Notice>}
      </Editor>
    </div>
  );
}
