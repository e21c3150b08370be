import { useState, type KeyboardEvent } from "react";
import { bytes, count, counted, Empty } from "../widgets";
import { MOST_FILES, type Catalog, type Entry, type Source } from "./catalog";

const PAGE = 200;

interface Choosing {
  chosen?: Source;
  onChoose: (source: Source) => void;
}

function Entries({ entries, showsPaths, ...choosing }: Choosing & { entries: Entry[]; showsPaths?: boolean }) {
  const [shown, setShown] = useState(PAGE);
  const foldersFirst = [...entries.filter((entry) => entry.children), ...entries.filter((entry) => !entry.children)];
  return (
    <ul>
      {foldersFirst.slice(0, shown).map((entry) => (
        <Item key={entry.path} entry={entry} showsPath={showsPaths} {...choosing} />
      ))}
      {entries.length > shown && (
        <li>
          <button className="item muted" onClick={() => setShown(shown * 2)}>
            {count(entries.length - shown)} more…
          </button>
        </li>
      )}
    </ul>
  );
}

function Item({ entry, showsPath, ...choosing }: Choosing & { entry: Entry; showsPath?: boolean }) {
  const [isOpen, setIsOpen] = useState(false);
  const isChosen = choosing.chosen?.entry?.path === entry.path;
  return (
    <li>
      <button
        className="item"
        title={entry.path}
        aria-expanded={entry.children && isOpen}
        aria-current={isChosen}
        onKeyDown={({ key }) => (key === "ArrowRight" || key === "ArrowLeft") && setIsOpen(key === "ArrowRight")}
        onClick={() => {
          setIsOpen(!isOpen || !isChosen);
          choosing.onChoose({ entry });
        }}
      >
        <span>
          {entry.label} {showsPath && <small>{entry.path.slice(0, -entry.label.length)}</small>}
        </span>
        <small>{entry.children ? counted(entry.files, "file") : entry.size > 0 && bytes(entry.size)}</small>
      </button>
      {isOpen && entry.children && <Entries entries={[...entry.children.values()]} {...choosing} />}
    </li>
  );
}

function moveFocus(event: KeyboardEvent) {
  const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>("input, .item")];
  items[items.indexOf(event.target as HTMLElement) + by]?.focus();
}

export function Browser({ catalog, isSignedIn, ...choosing }: Choosing & { catalog: Catalog; isSignedIn: boolean }) {
  const [filter, setFilter] = useState("");
  if (catalog.files.length + catalog.tables.length === 0)
    return (
      <Empty>
        {isSignedIn ? "There is nothing here that you may read." : "Nothing here is public. Sign in to see more."}
      </Empty>
    );
  const matches = (label: string) => label.toLowerCase().includes(filter.toLowerCase());
  const tables = catalog.tables.filter((table) => matches(table.label));
  const entries = filter ? catalog.files.filter((file) => matches(file.path)) : [...catalog.root.children!.values()];
  return (
    <nav aria-label="Archive" onKeyDown={moveFocus}>
      <input
        type="search"
        placeholder="Find a file or table"
        aria-label="Find a file or table"
        onChange={(event) => setFilter(event.target.value)}
      />
      {tables.length > 0 && <h2>Tables</h2>}
      <ul>
        {tables.map((table) => (
          <li key={table.sql}>
            <button
              className="item"
              aria-current={choosing.chosen?.table?.sql === table.sql}
              onClick={() => choosing.onChoose({ table })}
            >
              <span>{table.label}</span>
              <small>{table.kind}</small>
            </button>
          </li>
        ))}
      </ul>
      {entries.length > 0 && <h2>Files</h2>}
      <Entries entries={entries} showsPaths={!!filter} {...choosing} />
      {entries.length + tables.length === 0 && <Empty>Nothing has that name.</Empty>}
      {catalog.files.length === MOST_FILES && <Empty>Only the first {count(MOST_FILES)} files are listed.</Empty>}
    </nav>
  );
}
