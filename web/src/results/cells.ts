import { DataType, Precision, Vector } from "apache-arrow";
import type { Column, Result } from "./result";

const LONGEST = 2000;

// Arrow's own getter rounds to what a double holds of milliseconds.
function timeText(vector: Vector, row: number, unit: number): string {
  const ticks: bigint = vector.data[0].values[row];
  const perSecond = 1000n ** BigInt(unit);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const digits =
    fraction === 0n
      ? ""
      : `.${fraction
          .toString()
          .padStart(3 * unit, "0")
          .replace(/0+$/, "")}`;
  return dateText(Number((ticks - fraction) / perSecond) * 1000).replace(/T(.*)\..*/, ` $1${digits}`);
}

const dateText = (ms: number) => new Date(ms).toJSON() ?? (ms < 0 ? "-infinity" : "infinity");

function decimalText(digits: string, scale: number): string {
  const whole = digits.replace("-", "").padStart(scale + 1, "0");
  return scale === 0 ? digits : `${digits.startsWith("-") ? "-" : ""}${whole.slice(0, -scale)}.${whole.slice(-scale)}`;
}

// The fewest digits that give the float back.
function floatText(value: number): string {
  for (let digits = 6; digits < 9; digits++) {
    if (Math.fround(Number(value.toPrecision(digits))) === value) return String(Number(value.toPrecision(digits)));
  }
  return String(Number(value.toPrecision(9)));
}

function intervalText([months, days, low, high]: Int32Array): string {
  const parts = Object.entries({ months, days, seconds: (high * 2 ** 32 + (low >>> 0)) / 1e9 });
  return parts.flatMap(([unit, size]) => (size ? [`${size} ${unit}`] : [])).join(" ") || "0 seconds";
}

function textOf(vector: Vector, row: number): string {
  const type: DataType = vector.type;
  if (!vector.isValid(row)) return "NULL";
  if (DataType.isTimestamp(type)) return timeText(vector, row, type.unit);
  if (DataType.isStruct(type))
    return `{${type.children.map(({ name }, i) => `${name}: ${textOf(vector.getChildAt(i)!, row)}`).join(", ")}}`;
  const value = vector.get(row);
  if (DataType.isDate(type)) return dateText(value).split("T")[0];
  if (DataType.isTime(type)) return timeText(vector, row, type.unit).split(" ")[1];
  if (DataType.isInterval(type)) return intervalText(value);
  if (DataType.isDecimal(type)) return decimalText(String(value), type.scale);
  if (DataType.isFloat(type) && type.precision === Precision.SINGLE) return floatText(value);
  if (value instanceof Uint8Array) return `(${value.length} bytes)`;
  if (!(value instanceof Vector)) return String(value);
  const items = Array.from({ length: Math.min(value.length, 100) }, (_, i) => textOf(value, i));
  return `[${items.join(", ")}${value.length > items.length ? ", …" : ""}]`;
}

/** Null for NULL. */
export function cellText(result: Result, row: number, column: number): string | null {
  const batch = result.starts.findLastIndex((start) => start <= row);
  const vector = result.batches[batch][column];
  const own = row - result.starts[batch];
  if (!vector.isValid(own)) return null;
  const text = textOf(vector, own);
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text;
}

// Its calendar has days that JavaScript's lacks.
function yearOf(label: string): number {
  const [year, month, day, hour] = label.split(/\D/).map(Number);
  return year + (month - 1 + (day - 1 + hour / 24) / 31) / 12;
}

/** NaN for NULL. Times are seconds since 1970, and those of a model are years. */
export function numbersOf(result: Result, column: Column): Float64Array {
  const numbers = new Float64Array(result.rows);
  let row = 0;
  for (const batch of result.batches) {
    const vector = batch[column.index];
    const divisor = DataType.isDecimal(vector.type) ? 10 ** vector.type.scale : column.isNumber ? 1 : 1000;
    for (let i = 0; i < vector.length && row < numbers.length; i++) {
      if (!vector.isValid(i)) numbers[row++] = NaN;
      else if (DataType.isTimestamp(vector.type))
        numbers[row++] = Number(vector.data[0].values[i]) / 1000 ** vector.type.unit;
      else if (column.type === "MODEL_TIMESTAMP") numbers[row++] = yearOf(vector.get(i));
      else numbers[row++] = Number(DataType.isDecimal(vector.type) ? String(vector.get(i)) : vector.get(i)) / divisor;
    }
  }
  return numbers;
}
