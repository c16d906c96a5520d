import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { api } from "../api/http";
import type { Session, SessionRequest } from "../api/wire.gen";
import { useMayActIn, useMyProjects } from "../projects/project";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/FormDialog";
import { optionsOf, Select, TextField } from "../ui/fields";
import { sessionPath, useAgentNames } from "./api";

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

  const [project, setProject] = useState(place.project ?? "");
  const [picked, setPicked] = useState("");
  const [model, setModel] = useState("");
  const agents = useAgentNames(project);
  const agent = agents.includes(picked) ? picked : "";
  const mine = useMyProjects();
  const start = async (): Promise<void> => {
    const body: SessionRequest = { project, workspace: place.workspace, agent, model: model.trim() };
    navigate(sessionPath((await api<Session>("/sessions", { method: "POST", body })).id));
  };
  return (
    <FormDialog title="New chat" action="Start" onSubmit={start} onClose={onClose}>
      {place.project === undefined && (
        <Select
          label="Project"
          hint={project ? "Everybody in the tenant can look at it." : "Only you and the admins see it, and its runs."}
          options={[{ value: "", label: "None: a personal session" }, ...optionsOf(mine)]}
          value={project}
          onChange={setProject}
        />
      )}
      <Select label="Agent" options={optionsOf(agents)} value={agent || (agents[0] ?? "")} onChange={setPicked} />
      <TextField label="Model" placeholder="The agent's own" value={model} onChange={setModel} />
    </FormDialog>
  );
}
