import { Users } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Subagent } from "../api/wire.gen";
import { Markdown } from "../documents/Markdown";
import { runPagePath } from "../replay/paths";
import { sessionPath } from "../sessions/api";
import { useScreen } from "../sessions/screen";
import { Chip, StatusBadge } from "../ui/badges";
import { formatTime } from "../ui/format";
import { Empty } from "../ui/states";
import { Fetched, Whose } from "./Fetched";

export function SubagentsPanel(): ReactNode {
  return (
    <Fetched<Subagent[]> path={sessionPath(useScreen().session.id, "subagents")}>
      {(subagents) =>
        subagents.length === 0 ? (
          <Empty icon={Users} title="No subagents">
            <p>When an agent hands a part of its work to a helper, that shows here with its result.</p>
          </Empty>
        ) : (
          <div className="workbench-content">
            {subagents.map((helper) => (
              <details key={`${helper.conversation} ${helper.id}`} className="workbench-card">
                <summary>
                  <b className="truncate">{helper.description || helper.prompt}</b>
                  {helper.type && <Chip>{helper.type}</Chip>}
                  <Whose conversation={helper.conversation} />
                  <StatusBadge status={helper.status} />
                </summary>
                <div className="stack">
                  <p className="muted">{helper.prompt}</p>
                  {helper.result && <Markdown text={helper.result} />}
                  <Link href={runPagePath(helper.run)}>Started {formatTime(helper.started_at)}</Link>
                </div>
              </details>
            ))}
          </div>
        )
      }
    </Fetched>
  );
}
