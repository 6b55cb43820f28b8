import { useState } from "preact/hooks";
import { send } from "../api/client";
import { useLoaded } from "../state/hooks";
import { counted, duration, number } from "../ui/format";
import { Bar, Failure, Segments, Select } from "../ui/parts";

interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
}

const DURATION = "scheduler_plugin_execution_duration_seconds";

async function readMetrics(signal: AbortSignal): Promise<Sample[]> {
  const text = await (await send("GET", "/metrics", { signal })).text();
  return [...text.matchAll(/^(\w+(?<!_bucket))\{(.*)\} (\S+)$/gm)].map(([, name = "", labels = "", value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((match) => match.slice(1))),
    value: Number(value),
  }));
}

function sumsBy(samples: Sample[], name: string, label: string): Map<string, number> {
  const sums = new Map<string, number>();
  for (const sample of samples) {
    const key = sample.labels[label] ?? "";
    if (sample.name === name) sums.set(key, (sums.get(key) ?? 0) + sample.value);
  }
  return sums;
}

export function Timings() {
  const { value: samples, error } = useLoaded(readMetrics, "", 2000);
  const [mode, setMode] = useState("total");
  const [point, setPoint] = useState("");
  const all = samples ?? [];
  const kept = all.filter((each) => !point || each.labels.extension_point === point);
  const calls = sumsBy(kept, `${DURATION}_count`, "plugin");
  const rows = [...sumsBy(kept, `${DURATION}_sum`, "plugin")]
    .map(([plugin, seconds]) => ({ plugin, seconds: mode === "total" ? seconds : seconds / (calls.get(plugin) || 1) }))
    .sort((a, b) => b.seconds - a.seconds);
  const points = ["", ...sumsBy(all, `${DURATION}_count`, "extension_point").keys()];
  const attempts = [...sumsBy(all, "scheduler_schedule_attempts_total", "result")];
  return (
    <section class="card timings">
      <header>
        <h2>Time per plugin</h2>
        {attempts.length > 0 && (
          <span class="muted">
            Attempts: {attempts.map(([result, count]) => `${number(count)} ${result}`).join(", ")}
          </span>
        )}
      </header>
      <Failure error={error} />
      <div class="toolbar">
        <Select
          label="Extension point"
          value={point}
          options={points.map((each) => [each, each || "All"])}
          onChange={setPoint}
        />
        <span class="spacer" />
        <Segments
          label="Time"
          value={mode}
          options={[
            ["total", "Total"],
            ["call", "Per call"],
          ]}
          onChange={setMode}
        />
      </div>
      {samples && !rows.length && <p class="empty">No pod has been scheduled yet.</p>}
      <ol class="chart" aria-label="Time per plugin">
        {rows.map(({ plugin, seconds }) => (
          <li key={plugin} title={`${plugin}: ${counted(calls.get(plugin) ?? 0, "call")}`}>
            <span>{plugin}</span>
            <Bar share={seconds / (rows[0]?.seconds || 1)} />
            <b>{duration(seconds)}</b>
          </li>
        ))}
      </ol>
      <p class="muted">
        These are the times of kubesim's plugins, not of kube-scheduler's. One call covers every node.
      </p>
    </section>
  );
}
