import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Workspace } from "../api/wire.gen";
import { useNow } from "../live/clock";
import { Chip, StatusBadge } from "../ui/badges";
import { DASH, formatBytes, formatCount, formatTime, shortId } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import { useSessionCount, workspacePath } from "./api";
import { PowerButton } from "./PowerButton";
import { agoText, cpuText, sizeText } from "./words";

/** Without a project, each row names its own. */
export function WorkspaceTable({ workspaces, project }: { workspaces: Workspace[]; project?: string }): ReactNode {
  const sessionsIn = useSessionCount({ project });
  const columns: Column<Workspace>[] = [
    {
      header: "Name",
      cell: (w) => (
        <span className="workspace-name">
          <Link href={workspacePath(w.id)} className="truncate">
            {w.name}
          </Link>
          <span className="mono muted">{shortId(w.id)}</span>
          {w.private && <Chip>private</Chip>}
          {!project && w.project && <Chip title="Project">{w.project}</Chip>}
        </span>
      ),
    },
    {
      header: "Status",
      cell: (w) => (
        <span title={w.detail}>
          <StatusBadge status={w.status} detail={aside(w)} />
        </span>
      ),
    },
    { header: "Size", cell: sizeText },
    { header: "CPU now", numeric: true, cell: (w) => (w.usage ? cpuText(w.usage.cpus, w.cpus) : DASH) },
    { header: "Memory", numeric: true, cell: (w) => formatBytes(w.usage?.memory) },
    { header: "Activity", cell: (w) => <Ago at={w.active_at} /> },
    {
      header: "Sessions",
      numeric: true,
      cell: (w) => formatCount(sessionsIn(w.id)),
    },
    { header: "Region", cell: (w) => w.region || DASH },
    { header: "Action", numeric: true, cell: (w) => <PowerButton workspace={w} /> },
  ];
  return <Table label="Workspaces" columns={columns} rows={workspaces} rowKey={(w) => w.id} />;
}

function aside({ status, detail, resumable }: Workspace): string | undefined {
  if (status === "running" && detail) return "snapshot failed";
  return status === "stopped" && !resumable ? "no snapshot" : undefined;
}

function Ago({ at }: { at: string }): ReactNode {
  return <span title={formatTime(at)}>{agoText(at, useNow())}</span>;
}
