import { findRoles } from "../roles";
import { rows } from "../server/api";
import { name, text } from "../server/sql";
import type { Grid, Variable } from "./describe";

export interface FirstQuery {
  sql: string;
  purpose: string;
  hasPicture: boolean;
}

const ROWS = 100_000;
const MAP_CELLS = 300_000;

const isNumber = ({ type }: Variable) => /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*)$/.test(type);
const list = (variables: (Variable | undefined)[]) =>
  [...new Set(variables)].flatMap((own) => (own ? [name(own.name)] : [])).join(", ");

// Measurements before flags and counts, and those on the most axes before others.
function measurements(variables: Variable[], taken: (Variable | undefined)[]): Variable[] {
  const rank = (own: Variable) =>
    (own.dimensions?.length ?? 0) * 4 +
    Number(/FLOAT|DOUBLE/.test(own.type)) +
    Number(!/qc|flag|err|mask|bnds|bounds|^bot|adjusted/i.test(own.name)) * 2;
  return variables
    .filter((own) => isNumber(own) && !taken.includes(own) && !own.dimensions?.includes(own.name))
    .toSorted((a, b) => rank(b) - rank(a));
}

async function mapOfGrid(
  lon: Variable,
  lat: Variable,
  value: Variable,
  grid: Grid,
  from: string,
  sample: string,
  signal: AbortSignal,
) {
  const surface = new Set([...lon.dimensions!, ...lat.dimensions!]);
  const others = grid.dimensions.filter((axis) => !surface.has(axis));
  const [x, y, z] = [lon, lat, value].map((own) => name(own.name));
  const firsts = others.map((axis) => `[min(${name(axis)})::VARCHAR, typeof(min(${name(axis)}))]`);
  const [{ span, places }] = await rows<{ span: number; places: (string | null)[][] }>(
    `SELECT least(max(${x}) - min(${x}), max(lon360(${x})) - min(lon360(${x}))) * (max(${y}) - min(${y})) AS span, [${firsts.join(", ")}] AS places FROM ${sample}`,
    signal,
  );
  const conditions = others.flatMap((axis, i) => {
    const [first, type] = places[i];
    // An axis of one value matters only if it is what tells the files of a folder apart.
    const matters = grid.sizes[grid.dimensions.indexOf(axis)] > 1 || (from !== sample && type!.includes("TIMESTAMP"));
    return first !== null && matters ? [`${name(axis)} = ${type!.includes("INT") ? first : text(first)}`] : [];
  });
  const where = conditions.length > 0 ? `\nWHERE ${conditions.join(" AND ")}` : "";
  const cells = grid.sizes.reduce((product, size, i) => product * (surface.has(grid.dimensions[i]) ? size : 1), 1);
  if (cells <= MAP_CELLS) return `SELECT ${x}, ${y}, ${z}\nFROM ${from}${where}`;
  const step = Number(Math.sqrt((1.5 * span) / MAP_CELLS).toPrecision(1));
  const coarse = (axis: string) => `(floor(${axis} / ${step}) + 0.5) * ${step} AS ${axis}`;
  return `SELECT ${coarse(x)}, ${coarse(y)}, avg(${z}) AS ${z}\nFROM ${from}${where}\nGROUP BY 1, 2`;
}

/** `sample` reads the first of the files that `from` reads. */
export async function firstQuery(
  variables: Variable[],
  grid: Grid | undefined,
  from: string,
  sample: string,
  signal: AbortSignal,
): Promise<FirstQuery> {
  const { lon, lat, time, depth } = findRoles(variables);
  const values = measurements(variables, [lon, lat, time, depth]);
  const rowsOf = (columns: string, purpose: string, hasPicture: boolean) => ({
    sql: `SELECT ${columns}\nFROM ${from}\nLIMIT ${ROWS}`,
    purpose,
    hasPicture,
  });
  if (lon && lat && grid && values[0] && new Set([...(lon.dimensions ?? []), ...(lat.dimensions ?? [])]).size > 1) {
    const sql = await mapOfGrid(lon, lat, values[0], grid, from, sample, signal).catch(() => undefined);
    if (sql) return { sql, purpose: "Show a map", hasPicture: true };
  }
  const shown = values.slice(0, 4);
  if (lon && lat) return rowsOf(list([lon, lat, time, depth, ...shown]), "Show a map", true);
  const geometry = variables.find((own) => own.type.startsWith("GEOMETRY"));
  if (geometry) {
    const own = name(geometry.name);
    const centre = `ST_Centroid(${geometry.type === "GEOMETRY" ? own : `ST_Transform(${own}, 4326)`})`;
    return rowsOf(`ST_X(${centre}) AS lon, ST_Y(${centre}) AS lat, *`, "Show a map", true);
  }
  if ((time || depth) && shown.length > 0) return rowsOf(list([time, depth, ...shown]), "Show a picture", true);
  return rowsOf(grid && variables.length > 0 ? list(variables.slice(0, 30)) : "*", "Show the first rows", false);
}
