import type { ReactNode } from "react";
import { WorkspaceChanges } from "../changes/ChangesPanel";
import { useScreen } from "../sessions/screen";

export function SessionChanges({ workspace }: { workspace: string }): ReactNode {
  return <WorkspaceChanges workspace={workspace} stamp={useScreen().session.active_at} />;
}
