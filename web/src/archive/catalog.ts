import { rows } from "../server/api";
import { name } from "../server/sql";

export const MOST_FILES = 200_000;

export interface Entry {
  label: string;
  path: string;
  /** Of the file, or of the first file in the folder. */
  format: string;
  firstFile: string;
  size: number;
  files: number;
  children?: Map<string, Entry>;
}

export interface Table {
  label: string;
  sql: string;
  kind: string;
}

export interface Catalog {
  root: Entry;
  files: Entry[];
  tables: Table[];
}

/** What the user has chosen. Without `dimensions`, it has its default grid. */
export interface Source {
  entry?: Entry;
  table?: Table;
  dimensions?: string[];
}

export async function loadTables(signal: AbortSignal): Promise<Table[]> {
  type Row = Record<"catalog" | "schema" | "name" | "kind", string>;
  return (await rows<Row>("FROM list_tables() ORDER BY catalog <> 'beacon', catalog, schema, name", signal)).map(
    (row) => {
      const parts =
        row.catalog === "beacon" && row.schema === "public" ? [row.name] : [row.catalog, row.schema, row.name];
      return { label: parts.join("."), sql: parts.map(name).join("."), kind: row.kind.toLowerCase() };
    },
  );
}

export async function loadCatalog(signal: AbortSignal): Promise<Catalog> {
  const listing = `SELECT file_name AS path, file_format AS format, size FROM list_datasets('', 0, ${MOST_FILES})`;
  const [listed, tables] = await Promise.all([
    rows<Pick<Entry, "path" | "format" | "size">>(listing, signal),
    loadTables(signal),
  ]);
  const root: Entry = { label: "", path: "", format: "", firstFile: "", size: 0, files: 0, children: new Map() };
  const files = listed.map(({ path: listedPath, format, size }) => {
    // A Zarr store is listed by its entry file.
    const path = listedPath.replace(/\/(zarr\.json|\.zgroup|\.zarray)$/, "");
    let entry = root;
    for (const label of path.split("/")) {
      const children = (entry.children ??= new Map());
      const own = entry === root ? label : `${entry.path}/${label}`;
      if (!children.has(label)) children.set(label, { label, path: own, format, firstFile: path, size: 0, files: 0 });
      entry = children.get(label)!;
      entry.size += path === listedPath ? size : 0;
      entry.files += 1;
    }
    return entry;
  });
  return { root, files, tables };
}
