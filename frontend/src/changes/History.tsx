import { Check, GitCommitHorizontal, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Approval, Changes } from "../api/wire.gen";
import { formatPlural, formatTime } from "../ui/format";

const deeds: Record<string, [string, string]> = {
  apply: ["applied", "to"],
  revert: ["reverted", "in"],
  push: ["pushed", "to"],
};

/** The commits that were made inside, and who has let what leave. */
export function History({ changes: { commits, approvals } }: { changes: Changes }): ReactNode {
  if (commits.length + approvals.length === 0) return null;
  return (
    <ul className="changes-history" aria-label="Commits and approvals">
      {commits.map((commit) => (
        <li key={commit.id}>
          <GitCommitHorizontal aria-hidden />
          <span>
            <span className="mono muted">{commit.id.slice(0, 8)}</span> {commit.subject}
          </span>
        </li>
      ))}
      {approvals.map((approval) => (
        <Approved key={approval.at} approval={approval} />
      ))}
    </ul>
  );
}

function Approved({ approval }: { approval: Approval }): ReactNode {
  const [deed, where] = deeds[approval.action] ?? [approval.action, "to"];
  return (
    <li>
      {approval.action === "revert" ? <Undo2 aria-hidden /> : <Check aria-hidden />}
      <details>
        <summary>
          <strong>{approval.user}</strong> {deed} {formatPlural(approval.files.length, "file")} {where}{" "}
          <span className="mono">{approval.target}</span>
          {approval.standing && ", as asked at the start"} <span className="muted">{formatTime(approval.at)}</span>
        </summary>
        <p className="mono muted">{approval.files.join("\n")}</p>
      </details>
      {approval.pull_request && (
        <a href={approval.pull_request} target="_blank" rel="noreferrer">
          Pull request
        </a>
      )}
    </li>
  );
}
