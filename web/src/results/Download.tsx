import { useEffect, useRef, useState } from "react";
import { findRoles } from "../roles";
import { messageOf, request } from "../server/api";
import { Failure } from "../widgets";
import type { Column } from "./result";

interface Format {
  label: string;
  ending: string;
  format: unknown;
}

function formatsFor(columns: Column[]): Format[] {
  const { time, depth, lat, lon } = findRoles(columns);
  const axes = [time, depth, lat, lon].flatMap((own) => (own ? [own.name] : []));
  const position =
    lon && lat && !columns.some(({ type }) => type.startsWith("GEOMETRY"))
      ? { longitude_column: lon.name, latitude_column: lat.name }
      : {};
  const grids = [
    { label: `NetCDF on (${axes.join(", ")})`, ending: "nc", format: { nd_netcdf: { dimension_columns: axes } } },
    { label: `Zarr on (${axes.join(", ")})`, ending: "zarr.zip", format: { zarr: { dimension_columns: axes } } },
  ];
  return [
    { label: "CSV", ending: "csv", format: "csv" },
    { label: "JSON", ending: "json", format: "json" },
    { label: "Parquet", ending: "parquet", format: "parquet" },
    { label: "GeoParquet", ending: "geoparquet", format: { geoparquet: position } },
    { label: "Arrow", ending: "arrow", format: "arrow" },
    { label: "NetCDF", ending: "nc", format: "netcdf" },
    { label: "HDF5", ending: "h5", format: "hdf5" },
    { label: "Zarr", ending: "zarr.zip", format: "zarr" },
    { label: "ODV", ending: "zip", format: { odv: position } },
    ...(axes.length > 0 ? grids : []),
  ];
}

/** It runs the query again, for all its rows. */
export function Download({ sql, columns }: { sql: string; columns: Column[] }) {
  const formats = formatsFor(columns);
  const [chosen, setChosen] = useState(0);
  const [isBusy, setIsBusy] = useState(false);
  const [error, setError] = useState<string>();
  const control = useRef<AbortController>(null);
  useEffect(() => () => control.current?.abort(), []);

  async function download() {
    const { format, ending } = formats[chosen];
    const { signal } = (control.current = new AbortController());
    setIsBusy(true);
    setError(undefined);
    try {
      const response = await request("query", { body: { sql, output: { format } }, signal });
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: `result.${ending}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (failure) {
      if (!signal.aborted) setError(messageOf(failure));
    }
    setIsBusy(false);
  }

  return (
    <>
      <select aria-label="Format" value={chosen} onChange={(event) => setChosen(Number(event.target.value))}>
        {formats.map(({ label }, i) => (
          <option key={label} value={i}>
            {label}
          </option>
        ))}
      </select>
      <button onClick={() => (isBusy ? control.current?.abort() : download())}>
        {isBusy ? "Stop the download" : "Download"}
      </button>
      <Failure>{error}</Failure>
    </>
  );
}
