import { MessagesSquare } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Session } from "../api/wire.gen";
import { projectPath } from "../projects/project";
import { Chip, ShortId } from "../ui/badges";
import { DASH, formatCount, formatTime } from "../ui/format";
import { Empty, Pending } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { workspacePath } from "../workspaces/api";
import { type SessionFilter, sessionPath, titleOf, useSessions } from "./api";
import { SessionStatus } from "./SessionStatus";

const columns: Column<Session>[] = [
  {
    header: "Title",
    cell: (session) => (
      <>
        <Link href={sessionPath(session.id)}>{titleOf(session)}</Link> {session.app && <Chip>app</Chip>}
      </>
    ),
  },
  { header: "Status", cell: (session) => <SessionStatus session={session} /> },
  { header: "Agents", cell: (session) => [...new Set(session.conversations.map(({ agent }) => agent))].join(", ") },
  {
    header: "Project",
    cell: ({ personal, project }) =>
      personal ? <Chip>personal</Chip> : <Link href={projectPath(project, "sessions")}>{project}</Link>,
  },
  {
    header: "Workspace",
    cell: ({ workspace }) =>
      workspace ? (
        <Link href={workspacePath(workspace)}>
          <ShortId id={workspace} />
        </Link>
      ) : (
        DASH
      ),
  },
  { header: "Owner", cell: (session) => session.owner },
  {
    header: "Messages",
    numeric: true,
    cell: (session) => formatCount(session.conversations.reduce((sum, talk) => sum + talk.messages, 0)),
  },
  { header: "Active", cell: (session) => formatTime(session.active_at) },
];

/** The sessions of a workspace, if one is named; else those of a project, or all. */
export function SessionList({ project, workspace, personal }: SessionFilter): ReactNode {
  const list = useSessions(workspace ? { workspace } : { project, personal });
  if (!list.data) return <Pending what="sessions" error={list.error} retry={list.refetch} />;
  if (list.data.length === 0) {
    return (
      <Empty icon={MessagesSquare} title="No sessions yet">
        <p>
          A session is a conversation with an agent. Begin one with New chat, or with <code>runwall session start</code>
        </p>
      </Empty>
    );
  }
  return <Table label="Sessions" columns={columns} rows={list.data} rowKey={(row) => row.id} />;
}
