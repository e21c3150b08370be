import { count } from "../widgets";
import { distinct, dots, extent, nearest, padded, short, wholeRows, type Drawing } from "./drawing";

export interface Quantity {
  label: string;
  values: Float64Array;
  isTime?: boolean;
}

const MOST_LINES = 500;

const textOf = ({ isTime, values }: Quantity, row: number) =>
  isTime ? (new Date(values[row] * 1000).toJSON() ?? "").slice(0, 19).replace("T", " ") : short(values[row]);

// One for each value of the keys. None if a line would have two values at one place, and so would mislead.
function linesOf(along: Float64Array, keys: Float64Array[]): number[][] {
  const lines = [...Map.groupBy(wholeRows(along), (row) => keys.map((key) => key[row]).join()).values()];
  if (lines.length > MOST_LINES) return [];
  for (const line of lines) line.sort((a, b) => along[a] - along[b]);
  return lines.some((line) => line.some((row, i) => i > 0 && along[row] === along[line[i - 1]])) ? [] : lines;
}

/** A time series, or with `isProfile`, a value against depth. `keys` tell the series apart. */
export function curves(
  along: Quantity,
  value: Quantity,
  keys: Float64Array[],
  isProfile: boolean,
): Drawing | undefined {
  const [across, up] = isProfile ? [value, along] : [along, value];
  const rows = wholeRows(along.values, value.values);
  if (rows.length === 0) return undefined;
  const isSingle = distinct(along.values).length === along.values.length;
  const lines = linesOf(along.values, isSingle ? [] : keys);
  const axis = ({ label, values, isTime }: Quantity) => ({
    label,
    isTime,
    range: padded(extent(rows.map((row) => values[row])), 0.04, isTime ? 86400 : undefined),
  });
  return {
    x: axis(across),
    y: { ...axis(up), isDownwards: isProfile && extent(up.values)[1] > 0 },
    note: lines.length > 1 ? `${count(lines.length)} lines.` : undefined,
    paint(canvas) {
      const { context, x, y, pixel } = canvas;
      context.strokeStyle = context.fillStyle = canvas.colour("accent");
      context.lineWidth = (lines.length > 1 ? 1 : 1.5) * pixel;
      context.globalAlpha = lines.length === 1 || rows.length < 50 ? 1 : 0.5;
      for (const line of lines) {
        context.beginPath();
        line.forEach((row, i) => {
          const isJoined = i > 0 && !Number.isNaN(value.values[line[i - 1]]);
          context[isJoined ? "lineTo" : "moveTo"](x(across.values[row]), y(up.values[row]));
        });
        context.stroke();
      }
      dots(canvas, rows, across.values, up.values, rows.length > 2000 ? 0.8 : 2.2);
    },
    read(x, y, pixels) {
      const row = nearest(rows, across.values, up.values, x, y, pixels);
      return row === undefined ? undefined : `${textOf(along, row)}: ${textOf(value, row)}`;
    },
  };
}

export function histogram({ label, values }: Quantity): Drawing | undefined {
  const numbers = values.filter(Number.isFinite);
  if (numbers.length === 0) return undefined;
  const [least, most] = extent(numbers);
  const rough = (most - least) / Math.min(80, Math.ceil(2 * Math.sqrt(numbers.length))) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const width = Math.max(
    numbers.every(Number.isInteger) ? 1 : 0,
    power * [1, 2, 5, 10].find((step) => step * power >= rough)!,
  );
  const binOf = (value: number) => Math.floor(value / width) - Math.floor(least / width);
  const edge = (bin: number) => (Math.floor(least / width) + bin) * width;
  const counts = new Uint32Array(binOf(most) + 1);
  for (const value of numbers) counts[binOf(value)] += 1;
  return {
    x: { label, range: padded([edge(0), edge(counts.length)]) },
    y: { label: "Rows", range: [0, 1.05 * extent(counts)[1]] },
    paint({ context, x, y, pixel, colour }) {
      context.fillStyle = colour("accent");
      counts.forEach((own, bin) =>
        context.fillRect(x(edge(bin)), y(own), Math.max(pixel, x(edge(bin + 1)) - x(edge(bin)) - pixel), y(0) - y(own)),
      );
    },
    read: (x) =>
      binOf(x) in counts
        ? `${short(edge(binOf(x)))} to ${short(edge(binOf(x) + 1))}: ${count(counts[binOf(x)])}`
        : undefined,
  };
}
