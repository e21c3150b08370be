import { rows } from "../server/api";
import { quoted, text } from "../server/sql";
import type { Entry, Source } from "./catalog";
import { firstQuery, type FirstQuery } from "./firstQuery";

export interface Grid {
  dimensions: string[];
  sizes: number[];
  variables: string[];
  is_default: boolean;
}

export interface Variable {
  name: string;
  type: string;
  units?: string;
  /** Unknown for a table. */
  dimensions?: string[];
  attributes: Map<string, string>;
}

export interface Description {
  source: Source;
  grids: Grid[];
  grid?: Grid;
  variables: Variable[];
  attributes: Map<string, string>;
  /** For a folder, the file that the rest is of. */
  sample?: string;
  first: FirstQuery;
}

const ARRAY_FORMATS = ["netcdf", "hdf5", "zarr", "tiff", "atlas", "bbf"];

// Its Parquet files alone would show deleted rows too.
async function lakeReader({ path, format, children }: Entry, signal: AbortSignal): Promise<string | undefined> {
  if (!children || format !== "parquet") return undefined;
  const probes = Object.entries({ read_delta: "delta_versions", read_iceberg: "iceberg_snapshots" });
  const probe = async ([reader, versions]: string[]) =>
    (await rows(`FROM ${versions}(${text(path)}) LIMIT 1`, signal)) && `${reader}(${text(path)})`;
  return Promise.any(probes.map(probe)).catch(() => undefined);
}

function readerCall(format: string, path: string, dimensions?: string[]): string {
  const grid = dimensions ? `, dimensions => [${dimensions.map(text).join(", ")}]` : "";
  return `read_${format === "odv" ? "odv_ascii" : format}(${text(path)}${grid})`;
}

// An attribute is a column named `variable.attribute`, or `.attribute` for the file's own.
async function addAttributes(
  description: Omit<Description, "first">,
  columns: string[],
  from: string,
  signal: AbortSignal,
) {
  if (columns.length === 0) return;
  const sql = `SELECT [${columns.map((column) => `${quoted(column)}::VARCHAR`).join(", ")}] AS texts FROM ${from} LIMIT 1`;
  const texts = (await rows<{ texts: (string | null)[] }>(sql, signal))[0]?.texts ?? [];
  const byName = new Map(description.variables.map((variable) => [variable.name, variable]));
  texts.forEach((value, i) => {
    const dot = [...columns[i].matchAll(/\./g)].findLast(({ index }) => byName.has(columns[i].slice(0, index)))?.index;
    if (value === null) return;
    if (dot === undefined) description.attributes.set(columns[i].replace(/^\./, ""), value);
    else byName.get(columns[i].slice(0, dot))!.attributes.set(columns[i].slice(dot + 1), value);
  });
  for (const variable of description.variables) variable.units = variable.attributes.get("units");
}

export async function describe(source: Source, signal: AbortSignal): Promise<Description> {
  const { entry, table, dimensions } = source;
  const whole = table?.sql ?? (await lakeReader(entry!, signal));
  const sample = whole ?? readerCall(entry!.format, entry!.firstFile, dimensions);
  const hasGrids = !whole && ARRAY_FORMATS.includes(entry!.format);
  const columnsOf = (from: string) =>
    rows<{ column_name: string; column_type: string }>(`DESCRIBE FROM ${from}`, signal);
  const [columns, scalars, grids] = await Promise.all([
    columnsOf(sample),
    hasGrids ? columnsOf(readerCall(entry!.format, entry!.firstFile, [])).catch(() => []) : [],
    hasGrids ? rows<Grid>(`FROM list_grids(${text(entry!.firstFile)})`, signal) : [],
  ]);
  const grid = grids.find((own) => (dimensions ? `${own.dimensions}` === `${dimensions}` : own.is_default));
  const names = new Set(columns.map((column) => column.column_name));
  // A projected raster has a longitude and a latitude that `*` leaves out.
  for (const own of ["lon", "lat"]) {
    if (grid?.variables.includes(own) && !names.has(own)) columns.push({ column_name: own, column_type: "DOUBLE" });
  }
  const isAttribute = (own: string) =>
    grid
      ? own.includes(".") && !grid.variables.includes(own)
      : own.startsWith(".") || (own.includes(".") && names.has(own.slice(0, own.lastIndexOf("."))));
  const smallestFirst = grids.toSorted((a, b) => a.dimensions.length - b.dimensions.length);
  const variables = columns
    .filter((column) => !isAttribute(column.column_name))
    .map(({ column_name: name, column_type: type }) => ({
      name,
      type,
      dimensions: scalars.some((own) => own.column_name === name)
        ? []
        : smallestFirst.find(
            (own) => own.variables.includes(name) && own.dimensions.every((axis) => grid?.dimensions.includes(axis)),
          )?.dimensions,
      attributes: new Map(),
    }));
  const description = {
    source,
    grids,
    grid,
    variables,
    attributes: new Map(),
    sample: !whole && entry!.children ? entry!.firstFile : undefined,
  };
  await addAttributes(description, [...names].filter(isAttribute), sample, signal);
  const from = whole ?? readerCall(entry!.format, entry!.path + (entry!.children ? "/" : ""), dimensions);
  return { ...description, first: await firstQuery(variables, grid, from, sample, signal) };
}
