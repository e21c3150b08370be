import { feature } from "topojson-client";
import type { GeometryCollection, Topology } from "topojson-specification";
import landUrl from "world-atlas/land-50m.json?url";
import type { Quantity } from "./charts";
import {
  COLOURS,
  distinct,
  dots,
  extent,
  nearest,
  padded,
  short,
  wholeRows,
  type Canvas,
  type Drawing,
  type Range,
} from "./drawing";

/** Rings of longitudes and latitudes, none of which jumps at the date line. */
export type Land = number[][][];

const lon180 = (lon: number) => lon - 360 * Math.floor((lon + 180) / 360);
const lon360 = (lon: number) => lon - 360 * Math.floor(lon / 360);
const width = ([least, most]: Range) => most - least;

// Natural Earth, 1:50m.
export async function loadLand(signal: AbortSignal): Promise<Land> {
  const topology: Topology<{ land: GeometryCollection }> = await (await fetch(landUrl, { signal })).json();
  const rings = feature(topology, topology.objects.land).features.flatMap(({ geometry }) =>
    geometry.type === "MultiPolygon" ? geometry.coordinates.flat() : [],
  );
  for (const ring of rings) {
    for (let i = 1; i < ring.length; i++) ring[i][0] = ring[i - 1][0] + lon180(ring[i][0] - ring[i - 1][0]);
  }
  return rings;
}

function paintLand({ context, x, y, pixel, colour }: Canvas, land: Land, how: "fill" | "stroke") {
  context.fillStyle = colour("land");
  context.strokeStyle = colour("coast");
  context.lineWidth = 0.7 * pixel;
  for (const turn of [-720, -360, 0, 360, 720]) {
    context.beginPath();
    for (const ring of land) {
      const [first, last] = [ring[0][0], ring.at(-1)![0]];
      if (x(first + turn + 360) < 0 || x(first + turn - 360) > context.canvas.width || ring[0][1] < -89.9) continue;
      ring.forEach(([lon, lat], i) => context[i === 0 ? "moveTo" : "lineTo"](x(lon + turn), y(lat)));
      // Antarctica closes over the pole.
      if (how === "fill" && Math.abs(last - first) > 180)
        for (const lon of [last, first]) context.lineTo(x(lon + turn), y(-90));
    }
    context[how]();
  }
}

// In whichever convention keeps them closest together.
function together(lons: Float64Array): Float64Array {
  const spanOf = (own: Float64Array) => width(extent(own));
  const best = [lons.map(lon180), lons.map(lon360)].toSorted((a, b) => spanOf(a) - spanOf(b))[0];
  return spanOf(lons) <= Math.min(360, spanOf(best) + 20) ? lons : best;
}

const edgesOf = (centres: Float64Array) =>
  Array.from({ length: centres.length + 1 }, (_, i) => {
    const at = Math.min(Math.max(i, 1), centres.length - 1);
    return centres[at - 1] + (centres[at] - centres[at - 1]) * (i - at + 0.5);
  });

interface Places {
  lons: Float64Array;
  lats: Float64Array;
  values?: Float64Array;
  note?: string;
}

// Several rows at one place, as for many times or depths, are drawn as their mean.
function averaged({ lons, lats, values }: Places): Places {
  const numbers = new Map<number, Map<number, number>>();
  const places: { lon: number; lat: number; sum: number; count: number }[] = [];
  const rows = wholeRows(lons, lats).filter((row) => Math.abs(lats[row]) <= 90);
  for (const row of rows) {
    if (!numbers.has(lats[row])) numbers.set(lats[row], new Map());
    const line = numbers.get(lats[row])!;
    if (!line.has(lons[row]))
      line.set(lons[row], places.push({ lon: lons[row], lat: lats[row], sum: 0, count: 0 }) - 1);
    if (!values || !Number.isFinite(values[row])) continue;
    places[line.get(lons[row])!].sum += values[row];
    places[line.get(lons[row])!].count += 1;
  }
  return {
    lons: together(Float64Array.from(places, (own) => own.lon)),
    lats: Float64Array.from(places, (own) => own.lat),
    values: values && Float64Array.from(places, (own) => own.sum / own.count),
    note: values && places.length < rows.length ? "Each place shows the mean of its rows." : undefined,
  };
}

function degrees(value: number, positive: string, negative: string): string {
  return `${short(Math.abs(value))}°${value % 180 === 0 ? "" : value > 0 ? positive : negative}`;
}
const lonText = (lon: number) => degrees(lon180(lon), "E", "W");
const latText = (lat: number) => (Math.abs(lat) > 90 ? "" : degrees(lat, "N", "S"));

export function map(lon: Quantity, lat: Quantity, value: Quantity | undefined, land: Land): Drawing | undefined {
  const { lons, lats, values, note } = averaged({ lons: lon.values, lats: lat.values, values: value?.values });
  if (lons.length === 0) return undefined;
  const axes = [distinct(lons), distinct(lats)];
  const isGrid =
    axes.every((own) => own.length > 2) && axes[0].length * axes[1].length <= 2.5 * lons.length && lons.length >= 9;
  const [xEdges, yEdges] = axes.map((own) => (isGrid ? edgesOf(own) : []));
  const [columnOf, lineOf] = axes.map((own) => new Map(isGrid ? Array.from(own, (centre, i) => [centre, i]) : []));
  const range = extent(values ?? []);
  const isColoured = !!values && range[0] <= range[1];
  const rows = wholeRows(isColoured && (isGrid || lons.length > 5000) ? values : lons);
  const shadeOf = (row: number) =>
    isColoured ? Math.round(((values[row] - range[0]) / (width(range) || 1)) * (COLOURS.length - 1)) : NaN;
  const shades = Map.groupBy(rows, shadeOf);
  const [xRange, yRange] = isGrid
    ? [extent(xEdges), extent(yEdges)]
    : axes.map((own) => padded(extent(own), own.length > 1 ? 0.06 : 0, 8));
  const [south, north] = [Math.max(yRange[0], -90), Math.min(yRange[1], 90)];
  return {
    x: { label: "Longitude", range: width(xRange) > 360 ? (isGrid ? xRange : extent(lons)) : xRange, format: lonText },
    y: { label: "Latitude", range: [south, north], format: latText },
    aspect: north - south > 90 ? 1 : Math.max(0.3, Math.cos(((south + north) * Math.PI) / 360)),
    legend: isColoured ? { label: value!.label, range } : undefined,
    note: values && !isColoured ? `${value?.label} is NULL everywhere.` : note,
    paint(canvas) {
      const { context, x, y, colour } = canvas;
      paintLand(canvas, land, "fill");
      const [lefts, tops] = [xEdges.map((edge) => Math.round(x(edge))), yEdges.map((edge) => Math.round(y(edge)))];
      for (const [shade, own] of shades) {
        context.fillStyle = COLOURS[shade] ?? colour(isColoured ? "muted" : "accent");
        if (!isGrid) dots(canvas, own, lons, lats, rows.length > 5000 ? 1.6 : rows.length > 300 ? 3 : 5);
        for (const row of isGrid ? own : []) {
          const [i, j] = [columnOf.get(lons[row])!, lineOf.get(lats[row])!];
          context.fillRect(lefts[i], tops[j + 1], lefts[i + 1] - lefts[i], tops[j] - tops[j + 1]);
        }
      }
      paintLand(canvas, land, "stroke");
    },
    read(x, y, pixels) {
      const row = nearest(rows, lons, lats, x, y, pixels);
      if (row === undefined) return undefined;
      return `${latText(lats[row])} ${lonText(lons[row])}${values ? `: ${Number.isNaN(values[row]) ? "NULL" : short(values[row])}` : ""}`;
    },
  };
}
