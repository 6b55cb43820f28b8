import { useMemo } from "preact/hooks";
import { type Kind, pathOf } from "../api/catalog";
import { get, hasCode, send, warningsOf } from "../api/client";
import type { KubeObject } from "../api/types";
import { documentsIn, refusal, toYaml } from "../editor/documents";
import { useDraft } from "../editor/draft";
import { Editor } from "../editor/Editor";
import { merge, same } from "../editor/merge";
import { Difference } from "../ui/Difference";
import { report, toast } from "../ui/overlays";
import { Notice } from "../ui/parts";

interface Draft {
  text: string;
  /** The version that the text started from. */
  base: KubeObject;
  clashes?: string[];
}

const RESULTS = "kube-scheduler-simulator.sigs.k8s.io/";

function annotationsOf({ metadata }: KubeObject, results: boolean) {
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith(RESULTS) === results);
  return kept.length ? Object.fromEntries(kept) : undefined;
}

/** Without the server's bookkeeping and the scheduler's result annotations. */
function editable(object: KubeObject): KubeObject {
  const { apiVersion, kind, metadata, status, ...rest } = object;
  const hidden = { managedFields: undefined, resourceVersion: undefined, annotations: annotationsOf(object, false) };
  return { apiVersion, kind, metadata: { ...metadata, ...hidden }, ...rest, status };
}

function objectIn(text: string): KubeObject {
  const [document, ...others] = documentsIn(text);
  const object = document?.toJS();
  if (others.length || !object?.metadata) throw refusal("The text must be one object, with its metadata.");
  return object;
}

function exactly(key: string, value: unknown): unknown {
  const inexact = typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  if (inexact) throw refusal(`${key}: a browser would round this number; use kubectl edit.`);
  return value;
}

/** Every write names the version that it replaces, so the server refuses it if there is a newer one. */
async function replace(kind: Kind, base: KubeObject, mine: KubeObject): Promise<void> {
  const path = pathOf(kind, base.metadata.namespace, base.metadata.name);
  const annotations = { ...annotationsOf(base, true), ...mine.metadata.annotations };
  const put = (part: string, resourceVersion: string | undefined, more = "") =>
    send("PUT", `${path}${part}?fieldValidation=Strict${more}`, {
      body: JSON.stringify({ ...mine, metadata: { ...mine.metadata, annotations, resourceVersion } }, exactly),
    });
  const withStatus = kind.subresources.includes("status") && mine.status && !same(mine.status, base.status);
  if (withStatus) await put("/status", base.metadata.resourceVersion, "&dryRun=All");
  const response = await put("", base.metadata.resourceVersion);
  for (const warning of warningsOf(response)) toast(warning, "wait");
  if (withStatus) await put("/status", (await response.json()).metadata.resourceVersion);
}

export function Edit({ kind, object }: { kind: Kind; object: KubeObject }) {
  const path = pathOf(kind, object.metadata.namespace, object.metadata.name);
  const [draft, setDraft] = useDraft<Draft>(path);
  const stored = useMemo(() => toYaml(editable(object)), [object]);
  // A status moves on by itself, which matters only to someone who is editing it.
  const stale = draft && !same({ ...editable(draft.base), status: null }, { ...editable(object), status: null });
  const statusMoved = draft && !same(draft.base.status, object.status);

  async function save(text: string) {
    try {
      const mine = objectIn(text);
      if (draft && (stale || (statusMoved && !same(mine.status, draft.base.status))))
        await replace(kind, draft.base, mine);
      else await replace(kind, object, statusMoved ? { ...mine, status: object.status } : mine);
    } catch (error) {
      throw hasCode(error, 409) ? refusal("Not saved: the object has changed since you began.") : error;
    }
    setDraft(undefined);
    toast(`Saved ${object.metadata.name}.`);
  }

  async function bringIn({ base, text }: Draft) {
    const [latest, clashes] = [await get<KubeObject>(path), [] as string[]];
    setDraft({ base: latest, clashes, text: toYaml(merge(editable(base), objectIn(text), editable(latest), clashes)) });
  }

  return (
    <Editor
      label="YAML"
      text={draft?.text ?? stored}
      onChange={(text) => setDraft(text === stored ? undefined : { base: object, ...draft, text })}
      action="Save"
      onSubmit={save}
      onDiscard={draft && (() => setDraft(undefined))}
    >
      {(stale || statusMoved) && (
        <Notice tone="wait">
          {stale ? `This ${kind.kind}` : "Its status"} was changed while you were editing.{" "}
          <button type="button" onClick={() => report(bringIn(draft), "Merged. Look it over, then save.")}>
            Merge that into my text
          </button>
          <details>
            <summary>What changed</summary>
            <Difference before={toYaml(editable(draft.base))} after={stored} />
          </details>
        </Notice>
      )}
      {!!draft?.clashes?.length && (
        <Notice tone="wait">Both of you changed {draft.clashes.join(", ")}. Saving replaces theirs with yours.</Notice>
      )}
    </Editor>
  );
}
