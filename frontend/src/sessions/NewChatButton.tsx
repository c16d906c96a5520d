import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { api } from "../api/http";
import type { Session, SessionRequest } from "../api/wire.gen";
import { useMayActIn } from "../projects/project";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/FormDialog";
import { sessionPath } from "./api";
import { useSessionFields } from "./useSessionFields";

interface Place {
  /** Left out, the person chooses. Empty, the session is personal. */
  project?: string;
  /** The workspace to share. */
  workspace?: string;
}

/** Starts a session and opens it. It is not there for one who may not. */
export function NewChatButton(place: Place): ReactNode {
  const [asking, setAsking] = useState(false);
  if (!useMayActIn(place.project)) return null;
  return (
    <>
      <Button variant="primary" icon={MessageSquarePlus} onClick={() => setAsking(true)}>
        New chat
      </Button>
      {asking && <NewChat {...place} onClose={() => setAsking(false)} />}
    </>
  );
}

function NewChat({ onClose, ...place }: Place & { onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [fields, chosen] = useSessionFields(place.project);
  const start = async (): Promise<void> => {
    const body: SessionRequest = { ...chosen, workspace: place.workspace };
    navigate(sessionPath((await api<Session>("/sessions", { method: "POST", body })).id));
  };
  return (
    <FormDialog title="New chat" action="Start" onSubmit={start} onClose={onClose}>
      {fields}
    </FormDialog>
  );
}
