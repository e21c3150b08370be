interface Named {
  name: string;
  type: string;
  units?: string;
}

export type Roles<T> = Partial<Record<"lon" | "lat" | "time" | "depth", T>>;

export const isTime = ({ type }: Named) => /^(MODEL_)?TIMESTAMP[^[]*$|^DATE$/.test(type);

/** The columns that say where and when, by their names and units. */
export function findRoles<T extends Named>(columns: T[]): Roles<T> {
  const numbers = columns.filter(({ type }) => /^(U?\w*INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type));
  const times = columns.filter(isTime);
  const find = (among: T[], names: string, units?: RegExp) =>
    among.find(({ name }) => new RegExp(`^(.*/|nav_)?(${names})( \\[.*)?$`, "i").test(name)) ??
    among.find((own) => units?.test(own.units ?? ""));
  return {
    lon: find(numbers, "lon|longitude", /^degrees?_?e(ast)?$/i),
    lat: find(numbers, "lat|latitude", /^degrees?_?n(orth)?$/i),
    time: find(times, "time|juld|date") ?? times[0],
    depth: find(numbers, "z|dep[th]h?[tuvw]?|pres(sure)?|p?lev(el)?", /^d(eci)?bars?$/i),
  };
}
