import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import type { Run, TerminalRequest } from "../api/wire.gen";
import { stillGood } from "../inside/Panel";
import { REFRESH_MS } from "../inside/paths";
import { useParam } from "../ui/params";
import { recall, remember } from "../ui/storage";
import { closeTerminal, listTerminals, openTerminal } from "./api";

export interface TerminalTabsState {
  /** Undefined until the list has come, and while it is refused. */
  tabs: Run[] | undefined;
  shown: Run | undefined;
  listError: Error | null;
  actionError: Error | null;
  opening: boolean;
  reload(): unknown;
  show(id: string): void;
  /** Opens a shell. A failure becomes `actionError`. */
  open(): void;
  /** Opens a terminal that may reach more. A failure is the caller's to show. */
  openWith(request: TerminalRequest): Promise<void>;
  close(id: string): void;
  /** Takes away the tab of a terminal that has ended. */
  forget(id: string): void;
  /** Keeps such a tab, so that its last words can be read. */
  keep(run: Run): void;
}

/** A person's terminals in a workspace. If they have none at first, one is opened. */
export function useTabs(workspace: string): TerminalTabsState {
  const queries = useQueryClient();
  const queryKey = ["inside", workspace, "terminals"];
  const list = useQuery({
    queryKey,
    queryFn: ({ signal }) => listTerminals(workspace, signal),
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });

  const linked = useParam("terminal");
  const [chosen, setChosen] = useState(() => linked ?? recall("sessionStorage", `terminal.${workspace}`));
  const [gone, setGone] = useState<readonly string[]>([]);
  const [kept, setKept] = useState<readonly Run[]>([]);

  const show = (id: string): void => {
    remember("sessionStorage", `terminal.${workspace}`, id);
    setChosen(id);
  };
  const forget = (id: string): void => setGone((ids) => [...ids, id]);
  const openWith = async (request: TerminalRequest): Promise<void> => {
    const run = await openTerminal(workspace, request);
    await queries.cancelQueries({ queryKey });
    queries.setQueryData<Run[]>(queryKey, (runs = []) => [...runs, run]);
    show(run.id);
  };
  const opening = useMutation({ mutationFn: () => openWith({}) });
  const closing = useMutation({ mutationFn: closeTerminal, onSuccess: (_, id) => forget(id) });

  const listed = stillGood(list);
  const openFirst = useEffectEvent(() => {
    if (listed?.length === 0 && !opening.isPending) opening.mutate();
  });
  const available = listed !== undefined;
  useEffect(() => {
    if (available) openFirst();
  }, [available]);

  const tabs =
    listed &&
    [...new Map([...listed, ...kept].map((run) => [run.id, run])).values()]
      .filter((run) => !gone.includes(run.id))
      .sort((a, b) => Date.parse(a.dispatched_at) - Date.parse(b.dispatched_at));
  return {
    tabs,
    shown: tabs?.find((run) => run.id === chosen) ?? tabs?.at(-1),
    listError: list.error,
    actionError: opening.error ?? closing.error,
    opening: opening.isPending,
    reload: list.refetch,
    show,
    open: opening.mutate,
    openWith,
    close: closing.mutate,
    forget,
    keep: (run) => setKept((runs) => [...runs, run]),
  };
}
