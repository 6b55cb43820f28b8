import { diffLines } from "diff";

const MOST_UNCHANGED = 14;
const AROUND = 5;

const linesOf = (text: string) => text.replace(/\n$/, "").split("\n");

/** Two texts as one, each line marked + or − if only one of them has it. */
export function Difference({ before, after }: { before: string; after: string }) {
  return (
    <pre class="difference">
      {diffLines(before, after).flatMap(({ value, added, removed }) => {
        const lines = linesOf(value);
        if (added) return lines.map((line) => <ins>{`+ ${line}\n`}</ins>);
        if (removed) return lines.map((line) => <del>{`− ${line}\n`}</del>);
        if (lines.length > MOST_UNCHANGED) lines.splice(AROUND, lines.length - 2 * AROUND, "…");
        return lines.map((line) => <span>{`  ${line}\n`}</span>);
      })}
    </pre>
  );
}
