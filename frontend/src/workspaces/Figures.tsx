import type { ReactNode } from "react";
import "./workspaces.css";

/** A row of cards, each with a name and a figure. */
export function Figures({ figures }: { figures: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="workspace-figures">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name} className="card">
          <dt className="muted">{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
