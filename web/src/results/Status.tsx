import { count, counted } from "../widgets";
import type { Run } from "./useRun";

export function Status({ run, isRunning }: { run: Run; isRunning: boolean }) {
  const time = run.seconds < 1 ? `${Math.round(run.seconds * 1000)} ms` : `${run.seconds.toFixed(1)} s`;
  const rows = run.result?.rows ?? 0;
  if (isRunning)
    return (
      <>
        <progress value={run.progress || undefined} aria-label="Progress" />
        {run.isWaiting ? "Waiting for its turn" : "Running"}, {time}
        {rows > 0 && `, ${counted(rows, "row")}`}
      </>
    );
  if (run.wasCancelled) return `Cancelled after ${time}`;
  if (run.error) return "Failed";
  if (run.result?.isCut)
    return (
      <strong className="cut">Cut short: only the first {count(rows)} rows are here. A download has them all.</strong>
    );
  return run.result?.columns.length ? `${counted(rows, "row")} in ${time}` : `Done in ${time}`;
}
