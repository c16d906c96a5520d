import type { ReactNode } from "react";

interface PageProps {
  title: string;
  /** A quiet line beside the title. */
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A page's frame: its title, in the tab too, above its sections. */
export function Page({ title, summary, actions, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Runwall`}</title>
      <header className="page-header">
        <h1>{title}</h1>
        {summary && <span className="muted">{summary}</span>}
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}
