import type { ReactNode } from "react";
import { Link } from "wouter";
import { runPath } from "../api/runs";

/** Leads to a run that is in flight. Without one, there is no link. */
export function LiveSandboxLink({ run, className = "" }: { run: string | undefined; className?: string }): ReactNode {
  return (
    run && (
      <Link href={runPath(run)} className={`status ${className}`}>
        <span className="dot ok pulsing" />
        Live sandbox
      </Link>
    )
  );
}
