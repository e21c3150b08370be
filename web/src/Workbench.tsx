import { useCallback, useEffect, useRef, useState } from "react";
import { About } from "./archive/About";
import { Browser } from "./archive/Browser";
import { loadCatalog, type Source } from "./archive/catalog";
import { describe } from "./archive/describe";
import { Editor, type EditorHandle } from "./editor/Editor";
import { History, remember } from "./editor/History";
import { linkedQuery } from "./editor/link";
import { Picture } from "./pictures/Picture";
import { Download } from "./results/Download";
import { Plan } from "./results/Plan";
import { ResultTable } from "./results/ResultTable";
import { Share } from "./results/Share";
import { Status } from "./results/Status";
import { useRun } from "./results/useRun";
import { errorPosition } from "./server/sql";
import { useAnswer } from "./server/useAnswer";
import { Awaited, Empty, Failure, Tabs } from "./widgets";

const SIDES = ["Archive", "History"] as const;
const TABS = ["About", "Table", "Picture", "Plan", "Share"] as const;
type Tab = (typeof TABS)[number];

export function Workbench({ user, theme, isHidden }: { user?: string; theme: string; isHidden: boolean }) {
  const [sql, setSql] = useState(() => linkedQuery() ?? "");
  const editor = useRef<EditorHandle>(null);
  const [isFromLink, setIsFromLink] = useState(sql !== "");
  const [side, setSide] = useState<(typeof SIDES)[number]>("Archive");
  const [tab, setTab] = useState<Tab>("About");
  const [source, setSource] = useState<Source>();
  const [revision, setRevision] = useState(0);
  const [isRunning, run, start, cancel] = useRun(() => setRevision((own) => own + 1));
  // The admin's view may have changed the tables.
  const catalog = useAnswer(loadCatalog, 2 * revision + Number(isHidden));
  const description = useAnswer(
    useCallback(async (signal: AbortSignal) => (source ? describe(source, signal) : null), [source]),
  );

  useEffect(() => {
    const follow = () => {
      const linked = linkedQuery();
      if (linked === null) return;
      editor.current!.write(linked);
      setIsFromLink(true);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function runQuery(query: string, shown: Tab = tab === "Picture" ? tab : "Table") {
    if (!query.trim()) return;
    editor.current!.write(query);
    setIsFromLink(false);
    setTab(shown);
    remember(user, query);
    start(query);
  }

  const runWritten = () => runQuery(editor.current!.read());

  function choose(chosen: Source) {
    setSource(chosen);
    setTab("About");
  }

  const position = run?.error && run.sql === sql ? errorPosition(run.error, sql) : undefined;
  const result = run?.result?.columns.length ? run.result : undefined;
  const noResult = run ? (
    !isRunning && !run.error && !run.wasCancelled && <Empty>Done. The statement has no result.</Empty>
  ) : (
    <Empty>Run a query to see its result.</Empty>
  );

  return (
    <div className="workbench" hidden={isHidden}>
      <aside>
        <Tabs label="Sidebar" tabs={SIDES} chosen={side} onChoose={setSide} />
        <div className="side" hidden={side !== "Archive"}>
          <Awaited answer={catalog}>
            {(own) => <Browser catalog={own} chosen={source} isSignedIn={!!user} onChoose={choose} />}
          </Awaited>
        </div>
        {side === "History" && <History user={user} onChoose={(past) => editor.current!.write(past)} />}
      </aside>
      <main>
        <Editor
          ref={editor}
          firstSql={sql}
          catalog={catalog.value}
          columns={description.value?.variables}
          mark={position === undefined ? undefined : { position, message: run!.error!.split("\n")[0] }}
          onChange={setSql}
          onRun={runWritten}
          onCancel={cancel}
        />
        <div className="row toolbar">
          <button className="primary" disabled={!sql.trim()} onClick={runWritten} title="Ctrl+Enter">
            Run
          </button>
          <button disabled={!isRunning} onClick={cancel} title="Esc">
            Cancel
          </button>
          <span role="status" className="row">
            {isFromLink
              ? "This query came from a link. Read it before you run it."
              : run && <Status run={run} isRunning={isRunning} />}
          </span>
          <span className="spacer" />
          {result && !isRunning && !run!.error && !run!.changesCatalog && (
            <Download sql={run!.sql} columns={result.columns} />
          )}
        </div>
        <Failure>{run?.error}</Failure>
        {!!run?.notices.length && (
          <ul className="notices" aria-label="Notices">
            {run.notices.map((notice, i) => (
              <li key={i}>{notice}</li>
            ))}
          </ul>
        )}
        <Tabs label="Result" tabs={TABS} chosen={tab} onChoose={setTab} />
        <section role="tabpanel" aria-label={tab}>
          {tab === "About" && (
            <About
              answer={description}
              onChoose={choose}
              onRun={(query, hasPicture) => runQuery(query, hasPicture ? "Picture" : "Table")}
            />
          )}
          {tab === "Table" &&
            (result ? <ResultTable key={run!.name} result={result} isComplete={!isRunning} /> : noResult)}
          {tab === "Picture" &&
            (result && !isRunning ? <Picture key={run!.name} result={result} theme={theme} /> : noResult)}
          {tab === "Plan" && <Plan key={sql} sql={sql} />}
          {tab === "Share" && <Share sql={sql} user={user} />}
        </section>
      </main>
    </div>
  );
}
