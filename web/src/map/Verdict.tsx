import type { Failure, Verdicts } from "../decision/explanation";
import { capitalised } from "../ui/format";
import { Icon } from "../ui/Icon";
import { breakable } from "../ui/parts";

/** The specifics, unless they are longer than the reason. */
function briefly({ reason, detail }: Failure): string {
  return detail && detail.length <= reason.length + 10 ? detail : reason.replace(/^node\(s\) (had |were )?/, "");
}

/** How a node fared for the pod whose decision is open. */
export function Verdict({ name, verdicts: { explanation, rows, unlisted } }: { name: string; verdicts: Verdicts }) {
  const row = rows.get(name);
  const score = typeof row?.total === "number" ? `${row.total} points` : "";
  if (explanation.node === name) {
    return (
      <p class="verdict chosen">
        <Icon name="star" /> {explanation.source === "record" ? "Chosen" : "Runs here"}
        <b>{explanation.source === "record" && score}</b>
      </p>
    );
  }
  if (!row) return rows.size ? <p class="verdict plain">{capitalised(unlisted)}</p> : null;
  const when = explanation.node && explanation.source === "today" ? "Today: " : "";
  return row.verdict === "feasible" ? (
    <p class="verdict good">
      <Icon name="check" /> {when}
      {score ? `Rank ${row.rank}` : "Fits"}
      <b>{score}</b>
    </p>
  ) : (
    <ul class="verdict bad">
      {row.failures.map((each) => (
        <li key={`${each.plugin} ${each.reason}`} title={`${each.plugin}: ${each.detail ?? each.reason}`}>
          <Icon name="cross" /> <span>{breakable(when + briefly(each))}</span>
        </li>
      ))}
    </ul>
  );
}
