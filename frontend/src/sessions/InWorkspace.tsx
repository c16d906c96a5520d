import { type UseMutationResult, useMutation, useQuery } from "@tanstack/react-query";
import { Box } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/http";
import type { Session, Workspace } from "../api/wire.gen";
import { Button } from "../ui/Button";
import { Select } from "../ui/fields";
import { capitalize } from "../ui/format";
import { Empty, ErrorNotice, Loading } from "../ui/states";
import { changeSession, sessionPath } from "./api";
import { useScreen } from "./screen";

/** Has the session share the workspace whose id is given. With "", it gets its own, or wakes the one that it has. */
export function useStartWorkspace(session: Session): UseMutationResult<Session, Error, string> {
  return useMutation({
    mutationFn: (workspace: string) =>
      changeSession(sessionPath(session.id, "workspace"), { method: "POST", body: { workspace } }),
  });
}

/** Shows what needs the session's workspace while that runs, and else offers the way there. */
export function InWorkspace({ children }: { children: (workspace: string) => ReactNode }): ReactNode {
  const { session, workspace, account, mayAct } = useScreen();
  const start = useStartWorkspace(session);
  const failure = <ErrorNotice error={start.error} />;
  if (session.status === "ended") return <Empty icon={Box} title="The workspace's files were deleted" />;
  if (account?.no_sandboxes) {
    return (
      <Empty icon={Box} title="The plan has no sandboxes">
        <p>{capitalize(account.no_sandboxes)}.</p>
      </Empty>
    );
  }
  if (!session.workspace) {
    return (
      <Empty icon={Box} title="This session has no workspace yet">
        <p>It gets one when an agent first needs to run a command or write a file.</p>
        {mayAct && <Offer session={session} start={start} />}
        {failure}
      </Empty>
    );
  }
  if (workspace?.status === "running") return children(workspace.id);
  if (!workspace || workspace.status === "starting") return <Loading what="the workspace" />;
  return (
    <Empty icon={Box} title={workspace.status === "failed" ? "The workspace failed" : "The workspace is not running"}>
      {workspace.detail && <p>{capitalize(workspace.detail)}</p>}
      {mayAct && (
        <Button variant="primary" disabled={start.isPending} onClick={() => start.mutate("")}>
          Resume the workspace
        </Button>
      )}
      {failure}
    </Empty>
  );
}

function Offer({ session, start }: { session: Session; start: ReturnType<typeof useStartWorkspace> }): ReactNode {
  const [shared, setShared] = useState("");
  const { data = [] } = useQuery({
    queryKey: ["workspaces to share"],
    queryFn: ({ signal }) => api<Workspace[]>("/workspaces", { signal }),
  });
  const others = data.filter(
    (other) =>
      (other.status !== "stopped" || other.resumable) &&
      (other.private ? session.personal && other.owner === session.owner : other.project === session.project),
  );
  return (
    <div className="row">
      {others.length > 0 && (
        <Select
          label="Workspace"
          layout="bare"
          options={[{ value: "", label: "A new one" }, ...others.map(({ id, name }) => ({ value: id, label: name }))]}
          value={shared}
          onChange={setShared}
        />
      )}
      <Button variant="primary" disabled={start.isPending} onClick={() => start.mutate(shared)}>
        {shared ? "Share it" : "Start a workspace"}
      </Button>
    </div>
  );
}
