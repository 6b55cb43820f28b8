import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Cluster, type Gauge, hasFailed, type Node, nodeStatus } from "../state/cluster";
import { useSize } from "../state/hooks";
import { go, openHref } from "../state/route";
import { useSignal } from "../state/signal";
import { theme } from "../state/theme";
import { amount, counted } from "../ui/format";
import { Icon } from "../ui/Icon";

const STEPS = ["under 25%", "25%", "50%", "75%", "90% and over"];
const stepOf = (share: number) => (share >= 0.9 ? 4 : Math.floor(share * 4));

interface Props {
  label: string;
  cluster: Cluster;
  nodes: Node[];
  /** How many nodes all the groups have; it sets the size of a square. */
  among: number;
  gauge: Gauge;
  marked?: string;
}

/** A square is a node. It fills from the bottom, so its share can be read without its colour. */
function paint(canvas: HTMLCanvasElement, props: Props, pitch: number, columns: number, cursor: number): void {
  const { cluster, nodes, gauge, marked } = props;
  const [across, down] = [columns * pitch, Math.ceil(nodes.length / columns) * pitch];
  Object.assign(canvas, { width: across * devicePixelRatio, height: down * devicePixelRatio });
  Object.assign(canvas.style, { width: `${across}px`, height: `${down}px` });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const styles = getComputedStyle(canvas);
  const colour = (name: string) => styles.getPropertyValue(`--${name}`);
  const [track, ink, bad] = [colour("track"), colour("ink"), colour("bad")];
  const heats = STEPS.map((_, step) => colour(`heat-${step}`));
  const side = pitch - 2;
  // Gathered by colour, since changing the pen is what takes the time.
  const fills: [x: number, y: number, width: number, height: number][][] = [[], ...STEPS.map(() => [])];
  const [slashes, crosses, outlines] = [new Path2D(), new Path2D(), new Path2D()];
  nodes.forEach((node, index) => {
    const [x, y] = [(index % columns) * pitch + 1, Math.floor(index / columns) * pitch + 1];
    const allocatable = gauge.of(node.allocatable);
    const share = allocatable && Math.min(gauge.of(cluster.loadOf(node.name).requested) / allocatable, 1);
    const level = Math.max(1, Math.round(share * side));
    fills[0]?.push(allocatable ? [x, y, side, side] : [x + side / 2 - 1.5, y + side / 2 - 1.5, 3, 3]);
    if (share > 0) fills[1 + stepOf(share)]?.push([x, y + side - level, side, level]);
    if (hasFailed(node)) crosses.addPath(new Path2D(`M${x} ${y}l${side} ${side}m${-side} 0l${side} ${-side}`));
    else if (node.cordoned) slashes.addPath(new Path2D(`M${x} ${y + side}l${side} ${-side}`));
    if (index === cursor) outlines.rect(x, y, side, side);
    if (node.name === marked) outlines.rect(x - 2, y - 2, side + 4, side + 4);
  });
  pen.scale(devicePixelRatio, devicePixelRatio);
  [track, ...heats].forEach((fillStyle, index) => {
    pen.fillStyle = fillStyle;
    for (const box of fills[index] ?? []) pen.fillRect(...box);
  });
  const stroke = (path: Path2D, strokeStyle: string, lineWidth: number) =>
    Object.assign(pen, { strokeStyle, lineWidth }).stroke(path);
  stroke(slashes, ink, 1.5);
  stroke(crosses, track, 5);
  stroke(crosses, bad, 2);
  stroke(outlines, track, 5);
  stroke(outlines, ink, 2.5);
}

function describe({ cluster, gauge }: Props, node: Node): string {
  const { requested, pods } = cluster.loadOf(node.name);
  const [used, all] = [requested, node.allocatable].map((amounts) => amount(gauge.id, gauge.of(amounts)));
  return `${node.name} · ${gauge.title} ${used} of ${all} · ${counted(pods.size, "pod")} · ${nodeStatus(node)}`;
}

export function HeatMap(props: Props) {
  const { label, nodes, among } = props;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [cursor, setCursor] = useState(-1);
  const pitch = among > 2000 ? 11 : among > 600 ? 16 : among > 150 ? 24 : 34;
  const columns = Math.floor(useSize(frame).width / pitch);
  const current = nodes[cursor];
  useSignal(theme);
  useLayoutEffect(() => {
    if (canvas.current && columns) paint(canvas.current, props, pitch, columns, cursor);
  });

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
  }

  return (
    <div ref={frame} class="heat-map">
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: the role hands it the arrow keys. */}
      <canvas
        ref={canvas}
        role="application"
        tabIndex={0}
        aria-label={`${label}. Arrow keys move, Enter opens.`}
        onFocus={() => setCursor((at) => Math.max(at, 0))}
        onBlur={() => setCursor(-1)}
        onMouseMove={(event) => setCursor(indexAt(event))}
        onMouseLeave={() => setCursor(-1)}
        onClick={(event) => open(nodes[indexAt(event)])}
        onKeyDown={onKeyDown}
      />
      <p class={current ? "readout" : "unseen"} aria-live="polite">
        {current && describe(props, current)}
      </p>
    </div>
  );
}

export function HeatLegend() {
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
      <li>
        <Icon name="cross" /> failed
      </li>
    </ul>
  );
}
