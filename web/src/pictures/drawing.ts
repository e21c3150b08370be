import { interpolateViridis } from "d3-scale-chromatic";

export type Range = [number, number];
export type Scale = (value: number) => number;

export interface Axis {
  label: string;
  range: Range;
  isTime?: boolean;
  isDownwards?: boolean;
  format?: (value: number) => string;
}

export interface Canvas {
  context: CanvasRenderingContext2D;
  x: Scale;
  y: Scale;
  /** Device pixels for each of CSS. */
  pixel: number;
  colour: (name: string) => string;
}

/** A picture, apart from its frame. */
export interface Drawing {
  x: Axis;
  y: Axis;
  /** How much wider a unit of x is than one of y, where that is fixed. */
  aspect?: number;
  paint: (canvas: Canvas) => void;
  legend?: { label: string; range: Range };
  /** What is at a place, where a unit of each axis takes so many pixels. */
  read?: (x: number, y: number, pixels: Range) => string | undefined;
  note?: string;
}

export const COLOURS = Array.from({ length: 128 }, (_, i) => interpolateViridis(i / 127));

export const short = (value: number) => String(Number(value.toPrecision(5)));

export function extent(values: Iterable<number>): Range {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return [least, most];
}

export function padded([least, most]: Range, share = 0.04, ifNone = Math.abs(least) / 100 || 1): Range {
  const margin = (most - least) * share || ifNone;
  return [least - margin, most + margin];
}

export const distinct = (values: Float64Array) => Float64Array.from(new Set(values)).filter(Number.isFinite).sort();

/** The rows in which all are numbers. */
export function wholeRows(...columns: Float64Array[]): number[] {
  const rows = [];
  for (let row = 0; row < columns[0].length; row++)
    if (columns.every((own) => Number.isFinite(own[row]))) rows.push(row);
  return rows;
}

/** The row that is nearest on the screen, if it is near. */
export function nearest(rows: number[], xs: Float64Array, ys: Float64Array, x: number, y: number, pixels: Range) {
  let [best, least] = [undefined as number | undefined, 20 ** 2];
  for (const row of rows) {
    const distance = ((xs[row] - x) * pixels[0]) ** 2 + ((ys[row] - y) * pixels[1]) ** 2;
    if (distance <= least) [best, least] = [row, distance];
  }
  return best;
}

export function dots(
  { context, x, y, pixel }: Canvas,
  rows: number[],
  xs: Float64Array,
  ys: Float64Array,
  radius: number,
) {
  const size = radius * pixel;
  for (const row of rows) {
    if (radius < 2) {
      context.fillRect(x(xs[row]) - size, y(ys[row]) - size, 2 * size, 2 * size);
      continue;
    }
    context.beginPath();
    context.arc(x(xs[row]), y(ys[row]), size, 0, 2 * Math.PI);
    context.fill();
    if (radius > 4) context.stroke();
  }
}
