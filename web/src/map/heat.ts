// What each square of a heat map shows, and how it is drawn.
import type { Verdicts } from "../decision/explanation";
import { type Cluster, type Gauge, hasFailed, type Node } from "../state/cluster";

export interface Square {
  /** It fills from the bottom, so its share can be read without its colour. Without one, it is a dot. */
  share?: number;
  mark?: "fits" | "failed" | "cordoned" | "ruled out";
}

export type Reading = (node: Node) => Square;

export const STEPS = ["under 25%", "25%", "50%", "75%", "90% and over"];
const stepOf = (share: number) => (share >= 0.9 ? 4 : Math.floor(share * 4));
const FILLS = ["track", "fit", ...STEPS.map((_, step) => `heat-${step}`)];
const WORST_SHARE = 0.2;

export function byRequests(cluster: Cluster, gauge: Gauge): Reading {
  return (node) => {
    const allocatable = gauge.of(node.allocatable);
    return {
      share: allocatable ? Math.min(gauge.of(cluster.loadOf(node.name).requested) / allocatable, 1) : undefined,
      mark: hasFailed(node) ? "failed" : node.cordoned ? "cordoned" : undefined,
    };
  };
}

export function byPoints({ rows, least, most }: Verdicts): Reading {
  return ({ name }) => {
    const row = rows.get(name);
    if (!row) return {};
    if (row.verdict !== "feasible") return { share: 0, mark: "ruled out" };
    const lead = row.total !== null && most > least ? (row.total - least) / (most - least) : 1;
    return { share: WORST_SHARE + (1 - WORST_SHARE) * lead, mark: "fits" };
  };
}

export interface Layout {
  pitch: number;
  columns: number;
}

/** Squares shrink as a map grows, so that 5,000 fit one screen. */
export const pitchFor = (nodes: number) =>
  nodes > 3000 ? 10 : nodes > 1200 ? 14 : nodes > 500 ? 20 : nodes > 150 ? 28 : 34;

export const cornerOf = (index: number, { pitch, columns }: Layout) => ({
  x: (index % columns) * pitch + 1,
  y: Math.floor(index / columns) * pitch + 1,
});

function cross(path: Path2D, x: number, y: number, side: number): void {
  path.moveTo(x, y);
  path.lineTo(x + side, y + side);
  path.moveTo(x + side, y);
  path.lineTo(x, y + side);
}

export function paint(canvas: HTMLCanvasElement, squares: Square[], layout: Layout): void {
  const { pitch, columns } = layout;
  const [across, down] = [columns * pitch, Math.ceil(squares.length / columns) * pitch];
  Object.assign(canvas, { width: across * devicePixelRatio, height: down * devicePixelRatio });
  Object.assign(canvas.style, { width: `${across}px`, height: `${down}px` });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const styles = getComputedStyle(canvas);
  const colour = (name: string) => styles.getPropertyValue(`--${name}`);
  const side = pitch - 2;
  // Gathered by colour, since changing the pen is what takes the time.
  const fills: [x: number, y: number, width: number, height: number][][] = FILLS.map(() => []);
  const [cordoned, failed, ruledOut] = [new Path2D(), new Path2D(), new Path2D()];
  squares.forEach(({ share, mark }, index) => {
    const { x, y } = cornerOf(index, layout);
    fills[0]?.push(share === undefined ? [x + side / 2 - 2, y + side / 2 - 2, 4, 4] : [x, y, side, side]);
    if (share) {
      const level = Math.max(1, Math.round(share * side));
      fills[mark === "fits" ? 1 : 2 + stepOf(share)]?.push([x, y + side - level, side, level]);
    }
    if (mark === "failed") cross(failed, x, y, side);
    if (mark === "ruled out") cross(ruledOut, x + side / 4, y + side / 4, side / 2);
    if (mark === "cordoned") {
      cordoned.moveTo(x, y + side);
      cordoned.lineTo(x + side, y);
    }
  });
  pen.scale(devicePixelRatio, devicePixelRatio);
  FILLS.forEach((name, index) => {
    pen.fillStyle = colour(name);
    for (const box of fills[index] ?? []) pen.fillRect(...box);
  });
  const stroke = (path: Path2D, name: string, lineWidth: number) =>
    Object.assign(pen, { strokeStyle: colour(name), lineWidth }).stroke(path);
  stroke(ruledOut, "faint", 1.2);
  stroke(cordoned, "ink", 1.5);
  stroke(failed, "track", 5);
  stroke(failed, "bad", 2);
}
