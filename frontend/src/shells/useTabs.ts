import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import type { Run, TerminalRequest } from "../api/wire.gen";
import { stillGood } from "../inside/Panel";
import { REFRESH_MS } from "../inside/paths";
import { useParam } from "../ui/params";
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
  open(request?: TerminalRequest): void;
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
  const storageKey = `runwall.terminal.${workspace}`;
  const linked = useParam("terminal");
  const [chosen, setChosen] = useState(() => linked ?? sessionStorage.getItem(storageKey));
  const [gone, setGone] = useState<readonly string[]>([]);
  const [kept, setKept] = useState<readonly Run[]>([]);

  const show = (id: string): void => {
    sessionStorage.setItem(storageKey, id);
    setChosen(id);
  };
  const forget = (id: string): void => setGone((ids) => [...ids, id]);
  const opening = useMutation({
    mutationFn: (request?: TerminalRequest) => openTerminal(workspace, request),
    onSuccess: async (run) => {
      await queries.cancelQueries({ queryKey });
      queries.setQueryData<Run[]>(queryKey, (runs = []) => [...runs, run]);
      show(run.id);
    },
  });
  const closing = useMutation({ mutationFn: closeTerminal, onSuccess: (_, id) => forget(id) });

  const listed = stillGood(list);
  const openFirst = useEffectEvent(() => {
    if (listed?.length === 0 && !opening.isPending) opening.mutate(undefined);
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
    close: closing.mutate,
    forget,
    keep: (run) => setKept((runs) => [...runs, run]),
  };
}
