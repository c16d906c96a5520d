import { useMutation } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/http";
import type { Workspace } from "../api/wire.gen";
import { BUSY_MS, changeSession, sessionPath } from "../sessions/api";
import { useScreen } from "../sessions/screen";
import { openTerminal } from "../shells/api";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/states";
import { workspacePath } from "../workspaces/api";

/** Opens a terminal in the session's workspace, which it starts first if it must. */
export function NewTerminal({ onOpened }: { onOpened: (terminal: string) => void }): ReactNode {
  const { session, account } = useScreen();
  const open = useMutation({
    mutationFn: async () => {
      const { workspace } = await changeSession(sessionPath(session.id, "workspace"), { method: "POST", body: {} });
      while ((await api<Workspace>(workspacePath(workspace))).status === "starting") {
        await new Promise((resolve) => setTimeout(resolve, BUSY_MS));
      }
      return openTerminal(workspace);
    },
    onSuccess: (terminal) => onOpened(terminal.id),
  });
  return (
    <>
      <Button
        icon={SquareTerminal}
        title={account?.no_sandboxes}
        disabled={open.isPending || Boolean(account?.no_sandboxes)}
        onClick={() => open.mutate()}
      >
        {open.isPending ? "Opening…" : "New terminal"}
      </Button>
      <ErrorNotice error={open.error} />
    </>
  );
}
