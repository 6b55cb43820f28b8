import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Verdicts } from "../decision/explanation";
import { type Cluster, type Node, nodeStatus } from "../state/cluster";
import { useSize } from "../state/hooks";
import { go, openHref } from "../state/route";
import { useSignal } from "../state/signal";
import { theme } from "../state/theme";
import { counted, number } from "../ui/format";
import { Icon } from "../ui/Icon";
import { cornerOf, paint, type Reading, STEPS } from "./heat";
import { Meters, podsOf } from "./NodeCard";
import { Verdict } from "./Verdict";

const READOUT_ROOM = 270; // pixels from the top of the window

interface Props {
  label: string;
  cluster: Cluster;
  nodes: Node[];
  pitch: number;
  reading: Reading;
  verdicts?: Verdicts;
  marked?: string;
}

function Readout({ cluster, node, verdicts }: { cluster: Cluster; node: Node; verdicts?: Verdicts }) {
  const pods = podsOf(cluster.loadOf(node.name));
  return (
    <div class="card">
      <b>{node.name}</b>
      <p class="muted">
        {nodeStatus(node)} · {counted(pods.length, "pod")}
      </p>
      <Meters node={node} pods={pods} />
      {verdicts && <Verdict name={node.name} verdicts={verdicts} />}
    </div>
  );
}

export function HeatMap({ label, cluster, nodes, pitch, reading, verdicts, marked }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [cursor, setCursor] = useState(-1);
  const columns = Math.floor(useSize(frame).width / pitch);
  const layout = { pitch, columns };
  const current = nodes[cursor];
  const colours = useSignal(theme);
  useLayoutEffect(() => {
    if (canvas.current && columns) paint(canvas.current, nodes.map(reading), layout);
  }, [nodes, reading, pitch, columns, colours]);

  const drawn = columns > 0;
  useEffect(() => {
    frame.current?.querySelector(".marked")?.scrollIntoView({ block: "nearest" });
  }, [marked, drawn]);

  const indexAt = ({ offsetX, offsetY }: MouseEvent) =>
    Math.floor(offsetY / pitch) * columns + Math.min(Math.floor(offsetX / pitch), columns - 1);
  const open = (node?: Node) => node && go(openHref("nodes", "", node.name));

  function onKeyDown(event: KeyboardEvent) {
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key as keyof typeof moves];
    if (move) setCursor(Math.max(0, Math.min(cursor + move, nodes.length - 1)));
    else if (event.key === "Enter") open(current);
    else return;
    event.preventDefault();
    requestAnimationFrame(() => frame.current?.querySelector(".cursor")?.scrollIntoView({ block: "nearest" }));
  }

  function box(index: number) {
    const { x, y } = cornerOf(index, layout);
    return { left: `${x}px`, top: `${y}px`, width: `${pitch - 2}px`, height: `${pitch - 2}px` };
  }
  const markedAt = marked ? nodes.findIndex((node) => node.name === marked) : -1;
  const { x, y } = cornerOf(cursor, layout);
  const below = !!current && (frame.current?.getBoundingClientRect().top ?? 0) + y < READOUT_ROOM;
  // The further right its square, the further left the readout hangs, which keeps it on the page.
  const beside = {
    left: `${x + pitch / 2}px`,
    top: `${below ? y + pitch + 6 : y - 8}px`,
    translate: `${(-100 * x) / (columns * pitch)}% ${below ? 0 : "-100%"}`,
  };

  return (
    <div ref={frame} class="heat-map">
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: the role hands it the arrow keys. */}
      <canvas
        ref={canvas}
        role="application"
        tabIndex={0}
        aria-label={`${label}. Arrow keys move, Enter opens.`}
        onFocus={() => setCursor((at) => (at < 0 ? Math.max(markedAt, 0) : at))}
        onBlur={() => setCursor(-1)}
        onMouseMove={(event) => setCursor(indexAt(event))}
        onMouseLeave={() => setCursor(-1)}
        onClick={(event) => open(nodes[indexAt(event)])}
        onKeyDown={onKeyDown}
      />
      {markedAt >= 0 && drawn && <i class="ring marked" style={box(markedAt)} />}
      {current && <i class="ring cursor" style={box(cursor)} />}
      <div class="readout" style={current && beside} aria-live="polite">
        {current && <Readout cluster={cluster} node={current} verdicts={verdicts} />}
      </div>
    </div>
  );
}

export function RequestsLegend() {
  return (
    <ul class="legend" aria-label="Share requested">
      {STEPS.map((text, step) => (
        <li key={text}>
          <i class={`level level-${step}`} /> {text}
        </li>
      ))}
      <li>
        <i class="level slashed" /> cordoned
      </li>
      <li class="failure">
        <Icon name="cross" /> failed
      </li>
    </ul>
  );
}

export function PointsLegend({ verdicts: { least, most, unlisted } }: { verdicts: Verdicts }) {
  return (
    <ul class="legend" aria-label="Points">
      {least < most && (
        <li>
          <i class="level level-0 fit" /> {number(least)} points
        </li>
      )}
      <li>
        <i class="level level-4 fit" /> {least <= most ? `${number(most)} points` : "fits"}
      </li>
      <li>
        <Icon name="cross" /> ruled out
      </li>
      <li>
        <i class="level dot" /> {unlisted}
      </li>
    </ul>
  );
}
