import { useCallback, useState } from "react";
import { json } from "../server/api";
import { useAnswer } from "../server/useAnswer";
import { Awaited, bytes, count, counted, Empty } from "../widgets";

interface Step {
  name?: string;
  operator_name?: string;
  operator_cardinality?: number;
  operator_timing?: number;
  extra_info?: Record<string, string | string[]>;
  children?: Step[];
}

function Saving({ noun, info }: { noun: string; info: Step["extra_info"] }) {
  const [read, skipped] = ["read", "skipped"].map((verb) => Number(info?.[`${noun} ${verb}`]));
  const size = noun === "Bytes" ? bytes : count;
  if (Number.isNaN(read)) return null;
  return (
    <div className="row">
      <meter value={read} max={read + skipped} aria-label={`${noun} read`} />
      {`${noun}: ${size(read)} read, ${size(skipped)} skipped`}
    </div>
  );
}

function Steps({ steps = [] }: { steps?: Step[] }) {
  return steps.map(
    ({ name, operator_name, operator_cardinality: rows, operator_timing: seconds, extra_info: info, children }, i) => {
      const title = String(info?.Function ?? operator_name ?? name ?? "");
      if (!title || title === "EXPLAIN_ANALYZE") return <Steps key={i} steps={children} />;
      const facts = Object.entries(info ?? {}).filter(
        ([key, value]) => value.length > 0 && !/^(Function|Estimated.*|.* (read|skipped))$/.test(key),
      );
      return (
        <div key={i} className={steps.length > 1 ? "branch" : undefined}>
          <div className="step">
            <strong>{title}</strong>{" "}
            {rows !== undefined && (
              <span className="muted">{`${counted(rows, "row")}, ${((seconds ?? 0) * 1000).toFixed(1)} ms`}</span>
            )}
            {["Files", "Chunks", "Bytes"].map((noun) => (
              <Saving key={noun} noun={noun} info={info} />
            ))}
            {facts.map(([key, value]) => (
              <div key={key} className="muted">{`${key}: ${[value].flat().join(", ")}`}</div>
            ))}
          </div>
          <Steps steps={children} />
        </div>
      );
    },
  );
}

function Explained({ sql, path }: { sql: string; path: string }) {
  const answer = useAnswer(
    useCallback((signal: AbortSignal) => json<Step | Step[]>(path, { body: { sql }, signal }), [sql, path]),
  );
  return <Awaited answer={answer}>{(plan) => <Steps steps={[plan].flat()} />}</Awaited>;
}

export function Plan({ sql }: { sql: string }) {
  const [path, setPath] = useState<string>();
  if (!sql.trim()) return <Empty>Write a query to see its plan.</Empty>;
  return (
    <article>
      <div className="row">
        <button aria-pressed={path === "explain-analyze-query"} onClick={() => setPath("explain-analyze-query")}>
          Run, and count what is skipped
        </button>
        <button aria-pressed={path === "explain-query"} onClick={() => setPath("explain-query")}>
          Only plan
        </button>
      </div>
      {path && <Explained sql={sql} path={path} />}
    </article>
  );
}
