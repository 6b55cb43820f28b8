import { kindOf, pathOf } from "../api/catalog";
import { get, hasCode, messageOf, patch, send } from "../api/client";
import type { KubeObject } from "../api/types";
import { toYaml } from "../editor/documents";
import { useDraft } from "../editor/draft";
import { aroundPatch, same } from "../editor/merge";
import { useLoaded } from "../state/hooks";
import { Difference } from "../ui/Difference";
import { ask, toast } from "../ui/overlays";
import { Failure, Section } from "../ui/parts";
import type { Explanation, Step, Suggestion } from "./explanation";

const VERBS = { patch: "Patch", delete: "Delete", replace: "Delete and create anew" };

async function carryOut(step: Step, keep: (text: string) => void): Promise<void> {
  const kind = kindOf(step);
  if (!kind) throw new Error(`The cluster does not serve ${step.kind}.`);
  const [collection, path] = [pathOf(kind, step.namespace), pathOf(kind, step.namespace, step.name)];
  if (step.action === "patch")
    return void (await patch(step.subresource ? `${path}/${step.subresource}` : path, step.patch));
  if (step.object) {
    // The old pod goes only if the new one would be admitted; that its name is taken is expected.
    await send("POST", `${collection}?dryRun=All`, { body: step.object }).catch((error) => {
      if (!hasCode(error, 409)) throw error;
    });
  }
  await send("DELETE", path);
  if (!step.object) return;
  await send("POST", collection, { body: step.object }).catch((error) => {
    keep(toYaml(step.object));
    throw new Error(
      `The old pod was deleted, but the new one was refused: ${messageOf(error)}. Its text waits under Create.`,
    );
  });
}

const linesOf = (value: unknown) => toYaml(value).replace(/: \{\}$/gm, ":");

/** What a patch would change, once the object as it stands has been read. */
function Change({ step }: { step: Step }) {
  const kind = kindOf(step);
  const path = kind ? pathOf(kind, step.namespace, step.name) : "";
  const { value: object, error } = useLoaded((signal) => get<KubeObject>(path, { signal }), path);
  if (!object) return <Failure error={error} />;
  const [before, after] = aroundPatch(object, step.patch);
  return <Difference before={linesOf(before)} after={linesOf(after)} />;
}

export function Suggestions({ suggestions, path }: { suggestions: Suggestion[]; path: string }) {
  const [, keep] = useDraft<string>("create/Pod");

  function review({ text, steps }: Suggestion) {
    const body = (
      <>
        <p>{text}</p>
        {steps.map((step) => (
          <div key={step}>
            <b>
              {VERBS[step.action]} {step.kind} {step.name}
            </b>
            {!!step.patch && <Change step={step} />}
          </div>
        ))}
      </>
    );
    async function run() {
      // A patch replaces whole lists, so one that is out of date could undo someone's change.
      const latest = await get<Explanation>(path);
      if (!latest.suggestions.some((each) => same(each.steps, steps))) {
        throw new Error("The cluster has changed since this was suggested, so nothing was done.");
      }
      for (const step of steps) await carryOut(step, keep);
      toast("The change was made.");
    }
    ask({
      title: "Make this change?",
      body,
      action: { label: "Apply", danger: steps.some((step) => step.action !== "patch"), run },
    });
  }

  return (
    <Section title="What would place it" aside={suggestions.length > 1 && <span class="muted">Any one is enough</span>}>
      <ol class="suggestions">
        {suggestions.map((each, index) => (
          <li key={each.text}>
            <div>
              <p>{each.text}</p>
              <p class="muted">{[each.node && `It then fits ${each.node}.`, ...each.notes].join(" ")}</p>
            </div>
            {each.steps.length > 0 && (
              <button
                type="button"
                class={index ? "" : "primary"}
                aria-label={`Try it: ${each.text}`}
                onClick={() => review(each)}
              >
                Try it
              </button>
            )}
          </li>
        ))}
      </ol>
    </Section>
  );
}
