import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Catalog } from "../archive/catalog";
import { json, rows } from "../server/api";
import { name } from "../server/sql";

export interface Column {
  name: string;
  type: string;
}

interface Listed {
  function_name: string;
  description: string;
  params: { name: string }[];
}

let functions: Promise<Completion[]> | undefined;

async function loadFunctions(): Promise<Completion[]> {
  const lists = await Promise.all([json<Listed[]>("functions"), json<Listed[]>("table-functions")]);
  return lists.flat().map(({ function_name, description, params }) => ({
    label: function_name,
    type: "function",
    detail: `(${params
      .map((own) => own.name)
      .slice(0, 4)
      .join(", ")})`,
    info: description || undefined,
  }));
}

const described = new WeakMap<Catalog, Map<string, Promise<Column[]>>>();

// Of the tables and the files that the query names. Only the archive's own are opened, whatever else the text says.
async function columnsIn(sql: string, catalog: Catalog): Promise<Column[]> {
  const known = described.get(catalog) ?? new Map<string, Promise<Column[]>>();
  described.set(catalog, known);
  const tables = catalog.tables.filter((table) => sql.includes(table.sql)).map((table) => table.sql);
  const files = [...sql.matchAll(/\b(read_\w+)\('([^']+)'|(?:FROM|JOIN)\s+'([^']+)'/gi)].flatMap(
    ([, reader, path = "", bare]) => {
      const start = (bare ?? path).split(/[*?[]/)[0];
      const file = catalog.files.find((own) => own.path.startsWith(start));
      const literal = `'${file?.path.replaceAll("'", "''")}'`;
      return file ? [reader ? `${reader}(${literal})` : literal] : [];
    },
  );
  const lists = [...tables, ...files].slice(0, 8).map((from) => {
    const question = `SELECT column_name AS name, column_type AS type FROM (DESCRIBE FROM ${from})`;
    if (!known.has(from))
      known.set(
        from,
        rows<Column>(question).catch(() => []),
      );
    return known.get(from)!;
  });
  return (await Promise.all(lists)).flat();
}

export async function complete(
  context: CompletionContext,
  catalog: Catalog | undefined,
  chosen: Column[],
): Promise<CompletionResult | null> {
  const before = context.state.sliceDoc(0, context.pos);
  if (!catalog) return null;
  if (before.split("'").length % 2 === 0) {
    const path = /(?:read_\w+\(|FROM\s+|JOIN\s+)'([^']*)$/i.exec(before)?.[1];
    const folders = path?.split("/") ?? [];
    const last = folders.pop();
    if (last === undefined) return null;
    const folder = folders.reduce(
      (entry, label) => entry?.children?.get(label),
      catalog.root as Catalog["root"] | undefined,
    );
    const options = [...(folder?.children?.values() ?? [])].map((own) => ({
      label: own.label.replaceAll("'", "''") + (own.children ? "/" : ""),
    }));
    return { from: context.pos - last.length, options };
  }
  const word = context.matchBefore(/\w*/)!;
  if (word.from === word.to && !context.explicit) return null;
  functions ??= loadFunctions().catch(() => ((functions = undefined), []));
  const columns = new Map(
    [...chosen, ...(await columnsIn(context.state.doc.toString(), catalog))].map((own) => [own.name, own.type]),
  );
  return {
    from: word.from,
    validFor: /^\w*$/,
    options: [
      ...[...columns].map(([label, detail]) => ({
        label,
        detail,
        apply: name(label),
        type: "property",
        boost: label.includes(".") ? -1 : 2,
      })),
      ...catalog.tables.map(({ label, sql, kind }) => ({ label, apply: sql, detail: kind, type: "class", boost: 1 })),
      ...(await functions),
    ],
  };
}
