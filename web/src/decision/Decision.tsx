import { useEffect, useState } from "preact/hooks";
import { get } from "../api/client";
import type { KubeObject } from "../api/types";
import { snapshot } from "../state/connection";
import { useClock, useLoaded } from "../state/hooks";
import { adjust, route } from "../state/route";
import { throttled, useSignal } from "../state/signal";
import { age, counted, number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { Badge, Failure, NodeLink, Notice, Section } from "../ui/parts";
import { type Explanation, shown, verdictsOf } from "./explanation";
import { Reasons } from "./Reasons";
import { ScoreBars } from "./ScoreBars";
import { Suggestions } from "./Suggestions";
import { Tables } from "./Tables";

const NODES_ASKED = 5000; // of those that fit, and of those that do not
const NAMES_OFFERED = 200;
const STATES = {
  placed: "Placed",
  pending: "Pending",
  gated: "Gated",
  unclaimed: "No scheduler",
  binding: "Binding",
  ended: "Ended",
};
const SOURCES: Partial<Record<Explanation["source"], string>> = {
  record: "As it happened",
  today: "On today's state",
  annotations: "From another scheduler's annotations",
};

/** Counts the cluster's changes, slowly: the scheduler places no pod while it explains one. */
function useChanges(wanted: boolean): number {
  const [count, setCount] = useState(0);
  useEffect(() => {
    if (!wanted) return;
    const note = throttled(
      () => setCount((last) => last + 1),
      () => 500 + 2 * snapshot.value.cluster.nodes.size,
    );
    snapshot.listeners.add(note);
    return () => void snapshot.listeners.delete(note);
  }, [wanted]);
  return count;
}

function Funnel({ counts, source, node }: Explanation) {
  const stages: [number | null | undefined, string][] = [
    [counts?.nodes, "in the cluster"],
    [counts?.examined === counts?.nodes ? null : counts?.examined, "examined"],
    [counts?.feasible, "pass the filters"],
    [source === "record" && node ? 1 : null, "chosen"],
  ];
  return (
    <ol class="funnel" aria-label="Nodes at each stage">
      {stages.map(
        ([count, text]) =>
          typeof count === "number" && (
            <li key={text}>
              <b>{counted(count, "node")}</b> {count === 1 ? text.replace("pass ", "passes ") : text}
            </li>
          ),
      )}
    </ol>
  );
}

function WhyNot({ explanation: { focus, nodes }, asked }: { explanation: Explanation; asked: string }) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    adjust({ node: String(new FormData(event.currentTarget as HTMLFormElement).get("node")).trim() });
  }
  return (
    <Section title="Why not another node?">
      <form class="toolbar" onSubmit={submit}>
        <input
          type="text"
          name="node"
          aria-label="Node to ask about"
          placeholder="A node's name"
          defaultValue={asked}
          list="node-names"
          autocomplete="off"
        />
        <datalist id="node-names">
          {nodes.slice(0, NAMES_OFFERED).map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <button type="submit">Ask</button>
      </form>
      <div role="status">
        {focus && <p>{focus.text}</p>}
        {(focus?.failuresToday ?? focus?.failures)?.map((each) => (
          <p key={each} class="muted">
            {each.plugin}: {each.detail ?? each.reason}
          </p>
        ))}
      </div>
    </Section>
  );
}

function Attempts({ attempts }: Explanation) {
  useClock();
  return (
    <Section title="Attempts">
      <ol class="timeline">
        {attempts.toReversed().map((attempt) => (
          <li key={`${attempt.time} ${attempt.message}`}>
            <Badge
              text={attempt.result}
              tone={attempt.result === "scheduled" ? "good" : attempt.result === "error" ? "bad" : "wait"}
            />
            <time dateTime={attempt.time}>
              {attempt.profile} · {attempt.repeats > 1 && `${number(attempt.repeats)} times · `}
              {age(attempt.time)} ago
            </time>
            <p>
              {attempt.message ??
                (attempt.node && (
                  <>
                    On <NodeLink name={attempt.node} />
                  </>
                ))}
            </p>
          </li>
        ))}
      </ol>
    </Section>
  );
}

export function Decision({ pod }: { pod: KubeObject }) {
  const { namespace, name, resourceVersion } = pod.metadata;
  const { node: asked = "" } = useSignal(route).params;
  const changes = useChanges(!pod.spec?.nodeName);
  const path = `/kubesim/v1/namespaces/${namespace}/pods/${name}/explanation`;
  const query = `?limit=${NODES_ASKED}&node=${encodeURIComponent(asked)}`;
  const { value: answer, error } = useLoaded(
    (signal) => get<Explanation>(path + query, { signal }),
    `${path}${query} ${resourceVersion} ${changes}`,
  );
  useEffect(() => {
    shown.set(answer && verdictsOf(answer));
    return () => shown.set(undefined);
  }, [answer]);
  if (!answer) return error ? <Failure error={error} /> : <p class="empty">Asking the scheduler…</p>;

  const { state, node, summary, source, preemption, preempted, original, caveats } = answer;
  return (
    <>
      <div class={`outcome ${node ? "good" : "wait"}`}>
        <header>
          <h3>
            <Icon name={node ? "check" : "clock"} /> {STATES[state]}{" "}
            {node && (
              <span>
                on <NodeLink name={node} />
              </span>
            )}
          </h3>
          <span class="muted">{SOURCES[source]}</span>
        </header>
        <p>{summary}</p>
        <Funnel {...answer} />
      </div>
      <Failure error={error} />
      {[...caveats, ...(original ? [original.text] : [])].map((text) => (
        <Notice key={text} tone="wait">
          {text}
        </Notice>
      ))}
      {original?.message && <p class="muted">The real scheduler said: {original.message}</p>}
      {answer.suggestions.length > 0 && <Suggestions suggestions={answer.suggestions} path={path} />}
      <ScoreBars explanation={answer} />
      {answer.reasons.length > 0 && <Reasons explanation={answer} />}
      {(preemption || preempted.length > 0) && (
        <Section title="Preemption">
          {preemption && <p>{preemption.text}</p>}
          <ul class="plain muted">
            {preemption?.obstacles.map(({ count, text }) => (
              <li key={text}>
                {counted(count, "node")}: {text}
              </li>
            ))}
            {preempted.map((victim) => (
              <li key={victim}>
                Evicted {victim.namespace}/{victim.name} from {victim.node}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {answer.nodes.length > 0 && <Tables explanation={answer} />}
      {answer.nodes.length > 0 && <WhyNot explanation={answer} asked={asked} />}
      {answer.attempts.length > 0 && <Attempts {...answer} />}
    </>
  );
}
