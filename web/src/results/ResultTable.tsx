import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import { count, Empty } from "../widgets";
import { cellText } from "./cells";
import type { Result } from "./result";

const ROW = 26;
const HEAD = 46;
const NUMBERS = 76;
const LETTER = 8;

function widthOf(result: Result, column: number): number {
  const { name, type, units } = result.columns[column];
  const sample = Array.from({ length: Math.min(result.rows, 30) }, (_, i) =>
    Math.floor((i * result.rows) / Math.min(result.rows, 30)),
  );
  const longest = Math.max(
    name.length + 1,
    Math.min((units ?? type).length, 24),
    ...sample.map((row) => cellText(result, row, column)?.length ?? 4),
  );
  return Math.min(longest, 70) * LETTER + 28;
}

// Only the rows and the columns in view are in the page.
function Cells({ result }: { result: Result }) {
  const scroller = useRef<HTMLDivElement>(null);
  const getScrollElement = () => scroller.current;
  const rows = useVirtualizer({
    count: result.rows,
    getScrollElement,
    estimateSize: () => ROW,
    paddingStart: HEAD,
    overscan: 12,
  });
  const columns = useVirtualizer({
    horizontal: true,
    count: result.columns.length,
    getScrollElement,
    estimateSize: (i) => widthOf(result, i),
    paddingStart: NUMBERS,
    overscan: 2,
  });
  const shown = columns.getVirtualItems().map(({ index, start, size }) => ({
    ...result.columns[index],
    look: { style: { left: start, width: size }, className: result.columns[index].isNumber ? "number" : "" },
  }));
  return (
    <div className="cells" ref={scroller} role="table" aria-label="Result" aria-rowcount={result.rows + 1} tabIndex={0}>
      <div style={{ height: rows.getTotalSize(), width: columns.getTotalSize() }}>
        <div role="row" className="head" style={{ height: HEAD }}>
          {shown.map(({ index, name, type, units, look }) => (
            <div key={index} role="columnheader" title={`${name}: ${type}`} {...look}>
              {name}
              <small>{units ?? type}</small>
            </div>
          ))}
        </div>
        {rows.getVirtualItems().map(({ index: row, start }) => (
          <div key={row} role="row" aria-rowindex={row + 2} style={{ top: start, height: ROW }}>
            <div role="rowheader" className="number muted" style={{ width: NUMBERS }}>
              {count(row + 1)}
            </div>
            {shown.map(({ index, look }) => {
              const text = cellText(result, row, index);
              return (
                <div key={index} role="cell" title={text ?? undefined} {...look}>
                  {text ?? <i className="muted">NULL</i>}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}

export function ResultTable({ result, isComplete }: { result: Result; isComplete: boolean }) {
  if (result.rows > 0) return <Cells result={result} />;
  return (
    isComplete && (
      <Empty>
        No rows match. The columns are{" "}
        {result.columns
          .map((own) => own.name)
          .slice(0, 20)
          .join(", ")}
        .
      </Empty>
    )
  );
}
