import { counted, number } from "../ui/format";
import { Bar, NodeLink, Section } from "../ui/parts";
import type { Explanation } from "./explanation";

const DETAILS_SHOWN = 3;
const NAMES_SHOWN = 3;

export function Reasons({ explanation: { reasons, counts } }: { explanation: Explanation }) {
  const examined = counts?.examined ?? Math.max(...reasons.map((each) => each.count));
  return (
    <Section title="Why nodes are ruled out">
      <ul class="reasons">
        {reasons.map(({ plugin, reason, count, specifics }) => (
          <li key={`${plugin} ${reason}`}>
            <div class="tally">
              <b>{counted(count, "node")}</b>
              <Bar share={count / examined} />
            </div>
            <div>
              <p>
                <b>{plugin}</b> {reason}
              </p>
              {specifics.slice(0, DETAILS_SHOWN).map(({ detail, count, nodes }) => (
                <p key={detail} class="muted">
                  {nodes
                    .slice(0, NAMES_SHOWN)
                    .map((name, index) => [index > 0 && ", ", <NodeLink key={name} name={name} />])}
                  {count > Math.min(nodes.length, NAMES_SHOWN) &&
                    ` and ${number(count - Math.min(nodes.length, NAMES_SHOWN))} more`}
                  {detail && `: ${detail}`}
                </p>
              ))}
              {specifics.length > DETAILS_SHOWN && <p class="muted">The other nodes differ in the details.</p>}
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
