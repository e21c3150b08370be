import { useState } from "react";
import { execute, messageOf } from "../server/api";
import { Failure, Tabs } from "../widgets";
import { Roles, Users } from "./Access";
import { ExternalTables } from "./ExternalTables";
import { RunningQueries } from "./RunningQueries";
import type { PageProps } from "./page";

const PAGES = {
  Users,
  "Roles and grants": Roles,
  "External tables": ExternalTables,
  "Running queries": RunningQueries,
};
type Page = keyof typeof PAGES;

export function Admin() {
  const [page, setPage] = useState<Page>("Users");
  const [revision, setRevision] = useState(0);
  const [error, setError] = useState<string>();

  const change: PageProps["change"] = async (work, question) => {
    if (question && !confirm(question)) return false;
    const failure = await (typeof work === "string" ? execute(work) : work()).then(() => undefined, messageOf);
    setError(failure);
    setRevision((own) => own + 1);
    return !failure;
  };

  const Shown = PAGES[page];
  return (
    <main className="admin">
      <Tabs
        label="Admin"
        tabs={Object.keys(PAGES) as Page[]}
        chosen={page}
        onChoose={(own) => {
          setPage(own);
          setError(undefined);
        }}
      />
      <Failure>{error}</Failure>
      <section role="tabpanel" aria-label={page}>
        <article>
          <Shown revision={revision} change={change} />
        </article>
      </section>
    </main>
  );
}
