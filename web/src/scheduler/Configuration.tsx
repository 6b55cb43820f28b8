import { useMemo, useState } from "preact/hooks";
import { get, send, warningsOf } from "../api/client";
import { refusal, toYaml } from "../editor/documents";
import { useDraft } from "../editor/draft";
import { Editor } from "../editor/Editor";
import { useLoaded } from "../state/hooks";
import { ask, toast } from "../ui/overlays";
import { Failure, Notice, Select } from "../ui/parts";
import { EXAMPLES } from "./examples";

const PATH = "/api/v1/schedulerconfiguration";

interface Running {
  apiVersion: string;
  kind: string;
  profiles: unknown;
}

const textOf = ({ apiVersion, kind, profiles, ...rest }: Running) => toYaml({ apiVersion, kind, profiles, ...rest });

export function Configuration() {
  const [applied, setApplied] = useState({ count: 0, warnings: [] as string[] });
  const [draft, setDraft] = useDraft<{ text: string; base: string }>(PATH);
  const { value, error } = useLoaded((signal) => get<Running>(PATH, { signal }), `${applied.count}`, 3000);
  const running = useMemo(() => (value ? textOf(value) : ""), [value]);

  const example = Object.keys(EXAMPLES).find((name) => EXAMPLES[name] === draft?.text) ?? "";
  const edit = (text: string) => setDraft(text === running ? undefined : { base: running, ...draft, text });

  function startFrom(name: string) {
    const run = async () => edit(EXAMPLES[name] ?? running);
    if (!draft || example) return void run();
    setDraft(draft); // Puts the choice back to the user's text, until they agree.
    const body = <p>What you have written has not been applied.</p>;
    ask({ title: "Replace your text?", body, action: { label: "Replace", danger: true, run } });
  }

  async function apply(text: string) {
    const now = textOf(await get<Running>(PATH));
    if (draft && now !== draft.base) {
      setDraft({ text, base: now });
      throw refusal(
        "The running configuration changed while you were editing. Apply again to replace it, or discard your changes to see it.",
      );
    }
    const response = await send("POST", PATH, { body: text, type: "application/yaml" });
    setApplied({ count: applied.count + 1, warnings: warningsOf(response) });
    setDraft(undefined);
    toast("The scheduler runs the new configuration.");
  }

  return (
    <section class="card configuration">
      <header>
        <h2>Configuration</h2>
        {value && <span class="tag">{value.apiVersion}</span>}
      </header>
      <Failure error={error} />
      {value && (
        <div class="toolbar">
          <Select
            label="Start from"
            value={example}
            options={[
              ["", draft && !example ? "Your text" : "What runs now"],
              ...Object.keys(EXAMPLES).map((name): [string, string] => [name, name]),
            ]}
            onChange={startFrom}
          />
          <span class="muted">Pods that have a node stay on it.</span>
        </div>
      )}
      {value && (
        <Editor
          label="Scheduler configuration"
          text={draft?.text ?? running}
          onChange={edit}
          action="Apply"
          onSubmit={apply}
          onDiscard={draft && (() => setDraft(undefined))}
        >
          {applied.warnings.map((warning) => (
            <Notice key={warning} tone="wait">
              {warning}
            </Notice>
          ))}
        </Editor>
      )}
    </section>
  );
}
