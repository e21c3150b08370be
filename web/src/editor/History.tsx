import { Fragment, useState } from "react";
import { Empty } from "../widgets";

interface Past {
  sql: string;
  time: number;
}

const KEPT = 100;
const LONGEST = 20_000;
const MAY_HOLD_CREDENTIALS = /password|secret|token|attach|:\/\/\S*[?@]/i;

const keyOf = (user?: string) => `history ${location.pathname} ${user ?? ""}`;
const load = (user?: string): Past[] => JSON.parse(localStorage.getItem(keyOf(user)) ?? "[]");

export function remember(user: string | undefined, sql: string) {
  if (sql.length > LONGEST || MAY_HOLD_CREDENTIALS.test(sql)) return;
  const others = load(user).filter((past) => past.sql !== sql);
  localStorage.setItem(keyOf(user), JSON.stringify([{ sql, time: Date.now() }, ...others].slice(0, KEPT)));
}

export function History({ user, onChoose }: { user?: string; onChoose: (sql: string) => void }) {
  const [clearings, setClearings] = useState(0);
  const history = load(user);
  if (history.length === 0) return <Empty>The queries that you run are kept here, in this browser.</Empty>;
  return (
    <div className="side history">
      {history.map(({ sql, time }) => (
        <Fragment key={sql}>
          <small className="muted">{new Date(time).toLocaleString()}</small>
          <button className="item" onClick={() => onChoose(sql)}>
            <pre>{sql}</pre>
          </button>
        </Fragment>
      ))}
      <button
        onClick={() => {
          localStorage.removeItem(keyOf(user));
          setClearings(clearings + 1);
        }}
      >
        Clear
      </button>
    </div>
  );
}
