import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Workflow } from "../api/wire.gen";
import { projectPath } from "../projects/project";
import { sessionPath } from "../sessions/api";
import { CopyButton } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { formatCost, formatPlural, formatTime, shortId } from "../ui/format";
import { workspacePath } from "../workspaces/api";
import { triggerText } from "./api";

/** When a workflow fires, beside what it starts. */
export function Overview({ workflow }: { workflow: Workflow }): ReactNode {
  const { trigger, hook, calendar, upcoming, agent, project = "", workspace, repo, push, budget } = workflow;
  const text = workflow.prompt ?? workflow.mission;
  return (
    <div className="workflow-overview">
      <section className="card stack" aria-label="When it fires">
        <h2>When it fires</h2>
        <Facts
          facts={{
            Trigger: trigger.session ? (
              <Link href={sessionPath(trigger.session)}>{triggerText(workflow)}</Link>
            ) : (
              triggerText(workflow)
            ),
            ...(hook && { Address: <code>{hook}</code> }),
            ...(calendar && {
              Calendar: `${formatPlural(calendar.events, "event")}, read ${formatTime(calendar.read_at)}`,
            }),
            ...(trigger.catch_up && {
              "If it is late": `It still starts within ${trigger.catch_up}`,
              Next: upcoming.length > 0 && <Upcoming times={upcoming} />,
            }),
          }}
        />
        {hook && (
          <div className="row">
            <CopyButton text={hook}>Copy address</CopyButton>
          </div>
        )}
      </section>
      <section className="card stack" aria-label="What it starts">
        <h2>What it starts</h2>
        <Facts
          facts={{
            ...(agent && { Agent: [agent, workflow.model].filter(Boolean).join(", ") }),
            ...(workflow.code_execution !== undefined && { "Code execution": workflow.code_execution ? "On" : "Off" }),
            ...(repo && { Repository: repo }),
            ...(push && { "Pushes to": workflow.pull_request ? `${push}, with a pull request` : push }),
            ...(budget && { Budget: `${formatCost(budget)} for each firing` }),
            Project: <Link href={projectPath(project)}>{project}</Link>,
            "Runs as": workflow.user,
            ...(workspace && { Workspace: <Link href={workspacePath(workspace)}>{shortId(workspace)}</Link> }),
          }}
        />
        {text && <pre className="workflow-text">{text}</pre>}
      </section>
    </div>
  );
}

function Upcoming({ times }: { times: Workflow["upcoming"] }): ReactNode {
  const lines = times.map(({ at, title }) => [formatTime(at), title].filter(Boolean).join(" · "));
  return <span className="workflow-upcoming">{lines.join("\n")}</span>;
}
