import type { Answer } from "../server/useAnswer";
import { Awaited, count, counted } from "../widgets";
import type { Source } from "./catalog";
import type { Description, Variable } from "./describe";

interface Props {
  answer: Answer<Description | null>;
  onChoose: (source: Source) => void;
  onRun: (sql: string, hasPicture: boolean) => void;
}

const MOST_VARIABLES = 1000;

const Attributes = ({ attributes }: { attributes: Map<string, string> }) => (
  <dl>
    {[...attributes].map(([key, value]) => (
      <div key={key}>
        <dt>{key}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

const VariableRow = ({ variable: { name, type, units, dimensions, attributes } }: { variable: Variable }) => (
  <tr>
    <th scope="row">{name}</th>
    <td>{type.replace(/^(GEOMETRY)\(.{30,}/s, "$1")}</td>
    <td>{dimensions?.join(", ")}</td>
    <td>{type.includes("TIMESTAMP") ? "" : units}</td>
    <td>
      {attributes.size > 0 && (
        <details>
          <summary>
            {attributes.get("long_name") ?? attributes.get("standard_name") ?? counted(attributes.size, "attribute")}
          </summary>
          <Attributes attributes={attributes} />
        </details>
      )}
    </td>
  </tr>
);

function Described({ description, onChoose, onRun }: Omit<Props, "answer"> & { description: Description }) {
  const { source, grids, grid, variables, attributes, sample, first } = description;
  return (
    <article>
      <h2>{source.entry?.path ?? source.table?.label}</h2>
      {attributes.has("title") && <p>{attributes.get("title")}</p>}
      {sample && <p className="muted">The grids and variables are those of {sample}.</p>}
      <div className="row offer">
        <button className="primary" onClick={() => onRun(first.sql, first.hasPicture)}>
          {first.purpose}
        </button>
        <pre>{first.sql}</pre>
      </div>
      {grids.length > 0 && <h3>Grids</h3>}
      <div className="row wrapping">
        {grids
          .filter(
            (own) =>
              own === grid ||
              (own.dimensions.length > 0 &&
                own.variables.some((other) => !grid?.variables.includes(other) || source.dimensions)),
          )
          .map((own, i) => (
            <button
              key={i}
              aria-pressed={own === grid}
              title={own.variables.join(", ")}
              onClick={() => onChoose({ ...source, dimensions: own.is_default ? undefined : own.dimensions })}
            >
              {own.dimensions.map((axis, k) => `${axis} (${count(own.sizes[k])})`).join(" × ") || "no axes"}
            </button>
          ))}
      </div>
      <h3>{grid ? "Variables" : "Columns"}</h3>
      <table>
        <thead>
          <tr>
            {["Name", "Type", grid ? "Axes" : "", "Units", "Attributes"].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {variables.slice(0, MOST_VARIABLES).map((variable) => (
            <VariableRow key={variable.name} variable={variable} />
          ))}
        </tbody>
      </table>
      {variables.length > MOST_VARIABLES && (
        <p className="muted">And {count(variables.length - MOST_VARIABLES)} more.</p>
      )}
      {attributes.size > 0 && <h3>Attributes</h3>}
      <Attributes attributes={attributes} />
    </article>
  );
}

export const About = ({ answer, ...actions }: Props) => (
  <Awaited answer={answer}>
    {(description) =>
      description ? (
        <Described description={description} {...actions} />
      ) : (
        <div className="empty">
          <h2>Start with the archive</h2>
          <p>Choose a folder, a file or a table from the list. You will see what it holds, and a first query.</p>
          <p>Or write SQL above, and press Ctrl+Enter.</p>
        </div>
      )
    }
  </Awaited>
);
