import { useQuery } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, statusOf } from "../api/http";
import { useMe } from "../api/me";
import { hasEnded } from "../api/runs";
import type { Run } from "../api/wire.gen";
import { runPagePath } from "../replay/paths";
import { CALM_MS } from "../sessions/api";
import { useScreen } from "../sessions/screen";
import { LiveTerminal } from "../shells/LiveTerminal";
import { Empty, Failure, Loading } from "../ui/states";
import { NewTerminal } from "./NewTerminal";

export function TerminalPane({ terminal, onOpened }: { terminal: string; onOpened: (id: string) => void }): ReactNode {
  const { session, mayAct } = useScreen();
  const { user } = useMe();
  const {
    data: run,
    error,
    refetch,
  } = useQuery({
    queryKey: ["terminal of a pane", terminal],
    queryFn: ({ signal }) => api<Run>(`/runs/${terminal}`, { signal }),
    refetchInterval: ({ state }) => state.data !== undefined && !hasEnded(state.data) && CALM_MS,
  });
  if (!run && !error) return <Loading what="the terminal" />;
  if (!run && error && ![404, 410].includes(statusOf(error) ?? 0)) return <Failure error={error} retry={refetch} />;
  const open = run && !hasEnded(run);
  if (open && mayAct && run.user === user) return <LiveTerminal terminal={run.id} onEnd={() => void refetch()} />;
  return (
    <Empty icon={SquareTerminal} title={open ? `This terminal is ${run.user}'s` : "This terminal has ended"}>
      {run && <Link href={runPagePath(run.id)}>Open its recording</Link>}
      {mayAct && session.status !== "ended" && <NewTerminal onOpened={onOpened} />}
    </Empty>
  );
}
