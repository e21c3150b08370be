import { useEffect, useState } from "react";
import { json, request } from "../server/api";
import { useAnswer } from "../server/useAnswer";
import { Awaited, bytes } from "../widgets";
import { Listing, type PageProps } from "./page";

interface Query {
  query_id: string;
  query: string;
  user: string;
  protocol: string;
  is_running: boolean;
  execution_time_ms: number;
  input_bytes: number;
}

const loadQueries = (signal: AbortSignal) => json<Query[]>("admin/queries", { signal });

export function RunningQueries({ revision, change }: PageProps) {
  const [ticks, setTicks] = useState(0);
  const answer = useAnswer(loadQueries, revision + ticks);
  useEffect(() => {
    const timer = setTimeout(() => setTicks((own) => own + 1), 1000);
    return () => clearTimeout(timer);
  }, [answer]);
  return (
    <Awaited answer={answer}>
      {(queries) => (
        <Listing titles={["User", "By", "Time", "Read", "Query", ""]} ifNone="No query is running.">
          {queries.map((query) => (
            <tr key={query.query_id}>
              <th scope="row">{query.user}</th>
              <td>{query.protocol}</td>
              <td>{`${Math.round(query.execution_time_ms / 1000)} s${query.is_running ? "" : ", waiting"}`}</td>
              <td>{bytes(query.input_bytes)}</td>
              <td>
                <pre>{query.query}</pre>
              </td>
              <td>
                <button onClick={() => change(() => request(`admin/queries/${query.query_id}`, { method: "DELETE" }))}>
                  Cancel
                </button>
              </td>
            </tr>
          ))}
        </Listing>
      )}
    </Awaited>
  );
}
