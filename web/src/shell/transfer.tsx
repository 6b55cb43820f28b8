// Import, export and reset.
import { discover } from "../api/catalog";
import { send } from "../api/client";
import { go, href, NO_PANEL } from "../state/route";
import { capitalised, counted, number } from "../ui/format";
import { ask, toast } from "../ui/overlays";
import { Notice, Scroller } from "../ui/parts";

const OUTCOMES = ["restored", "applied", "unchanged", "added", "skipped"] as const;
const SKIPS_SHOWN = 20;

interface Summary {
  kinds: Record<string, Record<(typeof OUTCOMES)[number], number>>;
  skipped: { kind: string; name: string; origin: string; reason: string }[];
  caveats: string[];
}

function Outcome({ summary: { kinds, skipped, caveats }, file }: { summary: Summary; file: string }) {
  const outcomes = OUTCOMES.filter((outcome) => Object.values(kinds).some((counts) => counts[outcome]));
  return (
    <>
      <Scroller label="Imported objects">
        <table class="grid">
          <thead>
            <tr>
              {["kind", ...outcomes].map((title) => (
                <th key={title}>{capitalised(title)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(kinds).map(([kind, counts]) => (
              <tr key={kind}>
                <th scope="row">{kind}</th>
                {outcomes.map((outcome) => (
                  <td key={outcome}>{number(counts[outcome])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {skipped.slice(0, SKIPS_SHOWN).map((each) => (
        <Notice key={each} tone="bad">
          Skipped {each.kind} {each.name} ({each.origin.replace(/^body/, () => file)}): {each.reason}
        </Notice>
      ))}
      {skipped.length > SKIPS_SHOWN && <p>{counted(skipped.length - SKIPS_SHOWN, "more object")} skipped.</p>}
      {caveats.map((caveat) => (
        <Notice key={caveat} tone="wait">
          {caveat}
        </Notice>
      ))}
    </>
  );
}

function Option({ name, children }: { name: string; children: string }) {
  return (
    <label class="option">
      <input type="checkbox" name={name} /> {children}
    </label>
  );
}

async function importFile(form: FormData): Promise<void> {
  const query = `mode=${form.has("replace") ? "replace" : "merge"}&reschedule=${form.has("reschedule")}`;
  const file = form.get("file") as File;
  const response = await send("POST", `/api/v1/import?${query}`, { body: file });
  ask({ title: "Import finished", body: <Outcome summary={await response.json()} file={file.name} /> });
  await discover();
}

export function askImport(): void {
  const body = (
    <>
      <p>
        An export, the output of <code>kubectl get -o json</code> or plain manifests, as JSON or YAML, gzipped or not.
      </p>
      <input type="file" name="file" aria-label="File" required />
      <Option name="replace">Replace everything that is in the cluster now</Option>
      <Option name="reschedule">Unbind the pods and schedule them afresh</Option>
    </>
  );
  ask({ title: "Import a cluster", body, action: { label: "Import", run: importFile } });
}

async function download(form: FormData): Promise<void> {
  await send("GET", "/api"); // A failed download would tell the page nothing.
  const link = document.createElement("a");
  link.href = `/api/v1/export?redact=${form.has("redact")}`;
  link.download = "kubesim-export.json";
  link.click();
}

export function askExport(): void {
  const body = (
    <>
      <p>One JSON file with every object and the scheduler's configuration.</p>
      <Option name="redact">Leave out Secrets, ConfigMap data, environment values and commands</Option>
    </>
  );
  ask({ title: "Export the cluster", body, action: { label: "Export", run: download } });
}

async function reset(): Promise<void> {
  await send("PUT", "/api/v1/reset");
  go(href(NO_PANEL, "map"));
  toast("The cluster was reset.");
  await discover();
}

export function askReset(): void {
  const body = <p>Every object is deleted, and the scheduler goes back to the configuration it started with.</p>;
  ask({ title: "Reset the cluster?", body, action: { label: "Reset", danger: true, run: reset } });
}
