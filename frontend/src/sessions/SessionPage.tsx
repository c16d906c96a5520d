import { useQuery } from "@tanstack/react-query";
import { MessagesSquare } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo } from "react";
import { Link, useParams } from "wouter";
import { api, statusOf } from "../api/http";
import { useMe } from "../api/me";
import type { Session, Workspace } from "../api/wire.gen";
import { Panes } from "../panes/Panes";
import { useLayout } from "../panes/useLayout";
import { DEFAULT_PROJECT, useMayActIn } from "../projects/project";
import { TerminalDrawer } from "../shells/TerminalDrawer";
import { Page } from "../ui/Page";
import { Empty, Failure, Loading, Notice } from "../ui/states";
import { useWorkbench } from "../workbench/useWorkbench";
import { Workbench } from "../workbench/Workbench";
import { BUSY_MS, CALM_MS, titleOf, useSession } from "./api";
import { useStartWorkspace } from "./InWorkspace";
import { SessionHeader } from "./SessionHeader";
import { ScreenContext } from "./screen";
import "./sessions.css";

export function SessionPage(): ReactNode {
  const { data, error, refetch } = useSession(useParams<{ id: string }>().id);
  if (statusOf(error) === 404) {
    return (
      <Page title="Session">
        <Empty icon={MessagesSquare} title="There is no such session">
          <Link href="/sessions">See all sessions</Link>
        </Empty>
      </Page>
    );
  }
  if (!data) return error ? <Failure error={error} retry={refetch} /> : <Loading what="the session" />;
  return <SessionScreen session={data} />;
}

function SessionScreen({ session }: { session: Session }): ReactNode {
  const owns = useMe().user === session.owner;
  const mayAct = useMayActIn(session.project || DEFAULT_PROJECT) && (owns || !session.personal);
  const workspace = useWorkspaceOf(session);
  const screen = useMemo(() => ({ session, workspace, mayAct }), [session, workspace, mayAct]);
  const arranger = useLayout(session, mayAct);
  const bench = useWorkbench(arranger);
  const running = workspace?.status === "running";

  // While the workspace runs, the drawer has this key.
  const start = useStartWorkspace(session);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (running || !mayAct || !event.ctrlKey || event.code !== "Backquote") return;
    event.preventDefault();
    if (session.status !== "ended" && !start.isPending) start.mutate("");
    bench.show("terminal");
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <ScreenContext value={screen}>
      <div className="session">
        <title>{`${titleOf(session)} · Runwall`}</title>
        <SessionHeader bench={bench} />
        {arranger.error && <Notice tone="bad">The layout was not saved: {arranger.error.message}</Notice>}
        {start.error && <Notice tone="bad">{start.error.message}</Notice>}
        <div className="session-body">
          <Panes {...arranger} />
          {bench.panel && <Workbench bench={bench} arranger={arranger} />}
        </div>
        {running && mayAct && <TerminalDrawer workspace={workspace.id} />}
      </div>
    </ScreenContext>
  );
}

function useWorkspaceOf(session: Session): Workspace | undefined {
  const { data } = useQuery({
    queryKey: ["session", session.id, "workspace", session.workspace],
    queryFn: ({ signal }) => api<Workspace>(`/workspaces/${session.workspace}`, { signal }),
    enabled: session.workspace !== "",
    refetchInterval: (query) => (/^st(art|opp)ing$/.test(query.state.data?.status ?? "") ? BUSY_MS : CALM_MS),
  });
  return data;
}
