import type { FormEvent, KeyboardEvent, ReactNode } from "react";
import type { Answer } from "./server/useAnswer";

export const count = (number: number) => number.toLocaleString("en");
export const counted = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export const Failure = ({ children }: { children?: string }) =>
  children ? (
    <pre className="failure" role="alert">
      {children}
    </pre>
  ) : null;

export const Empty = ({ children }: { children: ReactNode }) => <p className="empty">{children}</p>;

export function Awaited<T>({ answer, children }: { answer: Answer<T>; children: (value: T) => ReactNode }) {
  if (answer.error) return <Failure>{answer.error}</Failure>;
  return answer.value === undefined ? <Empty>Loading…</Empty> : children(answer.value);
}

interface TabsProps<T> {
  label: string;
  tabs: readonly T[];
  chosen: T;
  onChoose: (tab: T) => void;
}

export function Tabs<T extends string>({ label, tabs, chosen, onChoose }: TabsProps<T>) {
  function step(event: KeyboardEvent) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    const index = (tabs.indexOf(chosen) + by + tabs.length) % tabs.length;
    onChoose(tabs[index]);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={step}>
      {tabs.map((tab) => (
        <button
          key={tab}
          role="tab"
          aria-selected={tab === chosen}
          tabIndex={tab === chosen ? 0 : -1}
          onClick={() => onChoose(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}

/** For a form's onSubmit. The form is cleared if `use` says that it has succeeded. */
export const withFields =
  (use: (fields: Record<string, string>) => Promise<boolean>) => async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = event.currentTarget;
    if (await use(Object.fromEntries(new FormData(form)) as Record<string, string>)) form.reset();
  };
