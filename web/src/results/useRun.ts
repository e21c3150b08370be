import { useEffect, useRef, useState } from "react";
import { json, messageOf, request } from "../server/api";
import { readResult, type Result } from "./result";

export interface Run {
  /** By which the server knows it. */
  name: string;
  sql: string;
  changesCatalog: boolean;
  seconds: number;
  progress?: number;
  isWaiting?: boolean;
  result?: Result;
  notices: string[];
  error?: string;
  wasCancelled?: boolean;
  hasEnded?: boolean;
}

type Update = (change: Partial<Run>) => void;

const WATCH_MS = 250;
const DRAW_MS = 100;

const randomName = () => [...crypto.getRandomValues(new Uint32Array(4))].join("-");
const isQuery = (sql: string) =>
  /^(\s|\(|--.*\n)*(select|from|with|values|describe|summarize|show|explain|pivot|unpivot)\b[^;]*;?\s*$/i.test(
    sql.replace(/'[^']*'/g, ""),
  );

async function watch(name: string, update: Update, signal: AbortSignal) {
  const state = await json<{ progress: number | null; is_running: boolean } | null>(`query/watch/${name}`, {
    signal,
  }).catch(() => null);
  update(state ? { progress: state.progress ?? undefined, isWaiting: !state.is_running } : {});
}

async function stream(sql: string, name: string, update: Update, signal: AbortSignal) {
  const response = await request("query", {
    body: { sql },
    headers: { "x-beacon-watch": name, "x-beacon-exact-types": "1" },
    signal,
  });
  update({ notices: response.headers.get("x-beacon-notice")?.split(", ").map(decodeURIComponent) ?? [] });
  let result: Result | undefined;
  let failure: string | undefined;
  try {
    let drawn = 0;
    for await (result of readResult(response)) {
      if (performance.now() - drawn < DRAW_MS) continue;
      drawn = performance.now();
      update({ result });
    }
  } catch (error) {
    failure = messageOf(error);
  }
  // A part of the rows must not pass for the answer.
  update({ result: failure ? undefined : result });
  signal.throwIfAborted();
  if (result?.isCut) return;
  // Only the record has the notices and the error that came after the first rows.
  const path = `query/metrics/${response.headers.get("x-beacon-query-id")}`;
  const record = await json<{ notices: string[]; error?: string }>(path, { signal }).catch(() => undefined);
  if (record) update({ notices: record.notices });
  if (failure) throw new Error(record?.error ?? `The result could not be read: ${failure}`);
}

/** One query at a time. Breaking off its request cancels it on the server. */
export function useRun(onCatalogChange: () => void) {
  const [run, setRun] = useState<Run>();
  const current = useRef<AbortController>(null);
  const cancel = () => current.current?.abort();
  useEffect(() => cancel, []);

  async function start(sql: string) {
    cancel();
    const control = (current.current = new AbortController());
    const name = randomName();
    const began = performance.now();
    const update: Update = (change) => {
      const seconds = (performance.now() - began) / 1000;
      setRun((own) => (own?.name === name && !own.hasEnded ? { ...own, ...change, seconds } : own));
    };
    setRun({ name, sql, seconds: 0, notices: [], changesCatalog: !isQuery(sql) });
    const timer = setInterval(() => watch(name, update, control.signal), WATCH_MS);
    try {
      await stream(sql, name, update, control.signal);
    } catch (error) {
      update(control.signal.aborted ? { wasCancelled: true } : { error: messageOf(error) });
    }
    update({ hasEnded: true });
    clearInterval(timer);
    control.abort();
    if (!isQuery(sql)) onCatalogChange();
  }

  return [!!run && !run.hasEnded, run, start, cancel] as const;
}
