import type { ReactNode } from "react";
import { Empty } from "../widgets";

export interface PageProps {
  /** It rises with each change. */
  revision: number;
  /** Runs SQL or a request, after any question. False if it has not succeeded. */
  change: (work: string | (() => Promise<unknown>), question?: string) => Promise<boolean>;
}

export function Listing({ titles, ifNone, children }: { titles: string[]; ifNone: string; children: ReactNode[] }) {
  if (children.length === 0) return <Empty>{ifNone}</Empty>;
  return (
    <table>
      <thead>
        <tr>
          {titles.map((title, i) => (
            <th key={i}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export const Removable = ({ label, onRemove }: { label: string; onRemove: () => void }) => (
  <span className="chip">
    {label}
    <button aria-label={`Revoke ${label}`} onClick={onRemove}>
      ×
    </button>
  </span>
);

export const Field = ({ label, ...input }: { label: string } & React.ComponentProps<"input">) => (
  <input
    aria-label={label}
    placeholder={label}
    autoComplete={input.type === "password" ? "new-password" : "off"}
    required
    {...input}
  />
);
