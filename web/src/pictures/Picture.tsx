import { useMemo, useState } from "react";
import { numbersOf } from "../results/cells";
import type { Column, Result } from "../results/result";
import { findRoles, isTime } from "../roles";
import { useAnswer } from "../server/useAnswer";
import { Empty } from "../widgets";
import { curves, histogram, type Quantity } from "./charts";
import { extent, type Drawing } from "./drawing";
import { Frame } from "./Frame";
import { loadLand, map, type Land } from "./map";

type Draw = (value: Quantity | undefined, land: Land) => Drawing | undefined;

function quantityOf(result: Result, column: Column): Quantity {
  const isModelTime = column.type === "MODEL_TIMESTAMP";
  const units = isModelTime ? "model years" : isTime(column) ? "UTC" : column.units;
  return {
    label: units ? `${column.name} (${units})` : column.name,
    values: numbersOf(result, column),
    isTime: isTime(column) && !isModelTime,
  };
}

/** The pictures that the columns allow, the best first, and the columns that they may show. */
function choicesFor(result: Result) {
  const roles = findRoles(result.columns);
  const [lon, lat, time, depth] = [roles.lon, roles.lat, roles.time, roles.depth].map(
    (own) => own && quantityOf(result, own),
  );
  const varies = (own?: Quantity) => !!own && extent(own.values)[0] < extent(own.values)[1];
  const keys = (...quantities: (Quantity | undefined)[]) =>
    quantities.flatMap((own) => (varies(own) ? [own!.values] : []));
  const numbers = result.columns.filter((column) => column.isNumber);
  const measured = numbers.filter((column) => !Object.values(roles).includes(column));
  const values = [
    ...measured.filter((own) => !/INT/.test(own.type)),
    ...measured.filter((own) => /INT/.test(own.type)),
    ...(roles.depth ? [roles.depth] : []),
  ];
  const kinds = new Map<string, Draw>();
  const drawMap: Draw = (value, land) => map(lon!, lat!, value, land);
  if (lon && lat && (varies(lon) || varies(lat) || values.length === 0)) kinds.set("Map", drawMap);
  if (varies(depth) && measured.length > 0)
    kinds.set("Profile", (value) => curves(depth!, value!, keys(time, lon, lat), true));
  if (varies(time) && values.length > 0)
    kinds.set("Time series", (value) => curves(time!, value!, keys(depth, lon, lat), false));
  if (lon && lat) kinds.set("Map", drawMap);
  if (values.length === 0 && kinds.size === 0) values.push(...numbers);
  if (values.length > 0) kinds.set("Histogram", (value) => histogram(value!));
  return { kinds, values };
}

export function Picture({ result, theme }: { result: Result; theme: string }) {
  const { kinds, values } = useMemo(() => choicesFor(result), [result]);
  const [kind, setKind] = useState([...kinds.keys()][0]);
  const [chosen, setChosen] = useState(0);
  const land = useAnswer(loadLand).value;
  const drawing = useMemo(
    () => kinds.get(kind)?.(values[chosen] && quantityOf(result, values[chosen]), land ?? []),
    [result, kinds, values, kind, chosen, land],
  );
  if (result.rows === 0) return <Empty>No rows match.</Empty>;
  if (kinds.size === 0) return <Empty>A picture needs a column of numbers.</Empty>;
  return (
    <div className="picture">
      <div className="row">
        {[...kinds.keys()].map((own) => (
          <button key={own} aria-pressed={own === kind} onClick={() => setKind(own)}>
            {own}
          </button>
        ))}
        {values.length > 1 && (
          <select aria-label="Column" value={chosen} onChange={(event) => setChosen(Number(event.target.value))}>
            {values.map(({ name, index }, i) => (
              <option key={index} value={i}>
                {name}
              </option>
            ))}
          </select>
        )}
      </div>
      {drawing ? (
        <Frame key={`${kind} ${kind === "Map" || chosen}`} drawing={drawing} title={kind} theme={theme} />
      ) : (
        <Empty>There is nothing to draw but NULL.</Empty>
      )}
    </div>
  );
}
