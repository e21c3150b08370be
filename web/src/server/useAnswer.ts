import { useEffect, useState } from "react";
import { messageOf } from "./api";

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** Asks again whenever `ask` is another function. Neither part is set while the first answer is awaited. */
export function useAnswer<T>(ask: (signal: AbortSignal) => Promise<T>, revision = 0): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T> & { ask?: unknown }>({});
  useEffect(() => {
    const control = new AbortController();
    const settle = (own: Answer<T>) => control.signal.aborted || setAnswer({ ...own, ask });
    ask(control.signal).then(
      (value) => settle({ value }),
      (error) => settle({ error: messageOf(error) }),
    );
    return () => control.abort();
  }, [ask, revision]);
  return answer.ask === ask ? answer : {};
}
