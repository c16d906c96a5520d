import { BookMarked } from "lucide-react";
import type { ReactNode } from "react";
import type { MemoryFile } from "../api/wire.gen";
import { Markdown } from "../documents/Markdown";
import { sessionPath } from "../sessions/api";
import { useScreen } from "../sessions/screen";
import { Chip } from "../ui/badges";
import { Empty, Notice } from "../ui/states";
import { Fetched, Whose } from "./Fetched";

export function MemoryPanel(): ReactNode {
  const { session, workspace } = useScreen();
  return (
    <Fetched<MemoryFile[]> path={sessionPath(session.id, "memory")}>
      {(files) => (
        <div className="workbench-content">
          {workspace && workspace.status !== "running" && (
            <Notice>The workspace is not running, so its files are not listed.</Notice>
          )}
          {files.length === 0 && (
            <Empty icon={BookMarked} title="No memory files">
              <p>
                Agents read <code>AGENTS.md</code>, <code>CLAUDE.md</code> or <code>GEMINI.md</code> in the workspace at
                each message, and keep notes with their threads.
              </p>
            </Empty>
          )}
          {files.map((file, index) => (
            <details key={`${file.conversation} ${file.path}`} className="workbench-card" open={index === 0}>
              <summary>
                <b className="truncate mono">{file.path}</b>
                {file.conversation && <Whose conversation={file.conversation} />}
                <Chip>{file.conversation ? "thread" : "workspace"}</Chip>
              </summary>
              <div>
                <Markdown text={file.text} />
              </div>
            </details>
          ))}
        </div>
      )}
    </Fetched>
  );
}
