import { loadTables } from "../archive/catalog";
import { request } from "../server/api";
import { useAnswer } from "../server/useAnswer";
import { Awaited, withFields } from "../widgets";
import { Field, Listing, type PageProps } from "./page";

const FORMATS = "NETCDF HDF5 ZARR ICECHUNK ATLAS BBF TIFF PARQUET GEOPARQUET CSV ARROW ODV DELTA ICEBERG REMOTE".split(
  " ",
);

export function ExternalTables({ revision, change }: PageProps) {
  const create = withFields(({ dimensions, ...table }) =>
    change(() => request("admin/external-tables", { body: { ...table, options: dimensions ? { dimensions } : null } })),
  );
  return (
    <>
      <form className="row wrapping" onSubmit={create}>
        <Field label="Table name" name="name" />
        <select name="file_type" aria-label="Format">
          {FORMATS.map((format) => (
            <option key={format}>{format}</option>
          ))}
        </select>
        <Field label="Folder, pattern or URL" name="location" size={30} />
        <Field label="Dimensions (optional)" name="dimensions" required={false} />
        <button className="primary">Add the table</button>
      </form>
      <Awaited answer={useAnswer(loadTables, revision)}>
        {(tables) => (
          <Listing titles={["Table", ""]} ifNone="There are no external tables yet. One gives a name to some files.">
            {tables
              .filter(({ kind }) => kind === "external table")
              .map(({ label, sql }) => (
                <tr key={sql}>
                  <th scope="row">{label}</th>
                  <td>
                    <button onClick={() => change(`DROP TABLE ${sql}`, `Remove the table ${label}? Its files stay.`)}>
                      Remove
                    </button>
                  </td>
                </tr>
              ))}
          </Listing>
        )}
      </Awaited>
    </>
  );
}
