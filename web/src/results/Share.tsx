import { linkTo } from "../editor/link";
import { SERVER } from "../server/api";
import { Empty } from "../widgets";

const shellWord = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

// A string of JSON is one of Python too.
const pythonText = (text: string) => (/["\\\r]/.test(text) ? JSON.stringify(text) : `"""${text}"""`);

function python(sql: string, user?: string): string {
  const login = user ? `, username=${JSON.stringify(user)}, password=getpass()` : "";
  const imports = `${user ? "from getpass import getpass\n" : ""}import beacon`;
  return `${imports}\n\ncon = beacon.connect(${JSON.stringify(SERVER.slice(0, -1))}${login})\nframe = con.sql(${pythonText(sql)}).df()`;
}

function curl(sql: string, user?: string): string {
  // \u0027 spares the shell its quotes.
  const body = JSON.stringify({ sql, output: { format: "csv" } }).replaceAll("'", "\\u0027");
  return `curl --fail-with-body ${user ? `--user ${shellWord(user)} ` : ""}${shellWord(`${SERVER}api/query`)} \\\n  --data-binary '${body}'`;
}

function Snippet({ title, text }: { title: string; text: string }) {
  return (
    <div className="snippet">
      <h3 className="row">
        {title}
        {/* A page that is not on HTTPS has no clipboard. */}
        {isSecureContext && (
          <button aria-label={`Copy ${title}`} onClick={() => navigator.clipboard.writeText(text)}>
            Copy
          </button>
        )}
      </h3>
      <pre aria-label={title}>{text}</pre>
    </div>
  );
}

export function Share({ sql, user }: { sql: string; user?: string }) {
  if (!sql.trim()) return <Empty>Write a query to get it as a link, as Python or as curl.</Empty>;
  return (
    <article>
      <Snippet title="Link" text={linkTo(sql)} />
      <Snippet title="Python" text={python(sql, user)} />
      <Snippet title="curl" text={curl(sql, user)} />
    </article>
  );
}
