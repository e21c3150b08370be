export const text = (value: string) => `'${value.replaceAll("'", "''")}'`;
export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

// DuckDB's reserved words, and those that it allows only as a function or a type.
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check collate
  collation column concurrently constraint create cross default deferrable desc describe distinct do else end except
  false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is isnull join
  lambda lateral leading left like limit natural not notnull null offset on only or order outer overlaps pivot
  pivot_longer pivot_wider placing positional primary qualify references returning right select semi show similar some
  summarize symmetric table tablesample then to trailing true union unique unpack unpivot using variadic verbose when
  where window with`.split(/\s+/),
);

/** Quoted only if it must be. */
export const name = (word: string) =>
  /^[a-z_]\w*$/i.test(word) && !RESERVED.has(word.toLowerCase()) ? word : quoted(word);

/** Where the caret of the server's message points in the query. */
export function errorPosition(message: string, sql: string): number | undefined {
  const found = /\nLINE (\d+): (.*)\n( *)\^/.exec(message);
  if (!found) return undefined;
  const lines = sql.split("\n");
  const line = Number(found[1]) - 1;
  // A long line is cut at both ends.
  const cut = found[2].startsWith("...") ? 3 : 0;
  const start = lines[line]?.indexOf(found[2].slice(cut).replace(/\.\.\.$/, "")) ?? -1;
  if (start < 0) return undefined;
  const before = lines.slice(0, line).reduce((sum, own) => sum + own.length + 1, 0);
  return Math.min(before + start + found[3].length - `LINE ${found[1]}: `.length - cut, sql.length);
}
