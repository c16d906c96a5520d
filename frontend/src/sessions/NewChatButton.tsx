import { useMutation } from "@tanstack/react-query";
import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { api } from "../api/http";
import { useMe } from "../api/me";
import type { Session, SessionRequest } from "../api/wire.gen";
import { DEFAULT_PROJECT, useMayActIn, useProjects } from "../projects/project";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Select, TextField } from "../ui/fields";
import { Notice } from "../ui/states";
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
  if (!useMayActIn(place.project || DEFAULT_PROJECT)) return null;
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
  const { user } = useMe();
  const [project, setProject] = useState(place.project ?? "");
  const [picked, setPicked] = useState("");
  const [model, setModel] = useState("");
  const agents = useAgentNames(project);
  const agent = agents.includes(picked) ? picked : "";
  const mine = useProjects().data?.filter(({ name, members }) => name === DEFAULT_PROJECT || members.includes(user));
  const start = useMutation({
    mutationFn: (body: SessionRequest) => api<Session>("/sessions", { method: "POST", body }),
    onSuccess: (session) => navigate(sessionPath(session.id)),
  });
  return (
    <Dialog title="New chat" onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          start.mutate({ project, workspace: place.workspace, agent, model: model.trim() });
        }}
      >
        {place.project === undefined && (
          <Select
            label="Project"
            hint={project ? "Everybody in the tenant can look at it." : "Only you and the admins see it, and its runs."}
            options={[
              { value: "", label: "None: a personal session" },
              ...(mine ?? []).map(({ name }) => ({ value: name, label: name })),
            ]}
            value={project}
            onChange={setProject}
          />
        )}
        <Select
          label="Agent"
          options={agents.map((name) => ({ value: name, label: name }))}
          value={agent || (agents[0] ?? "")}
          onChange={setPicked}
        />
        <TextField label="Model" placeholder="The agent's own" value={model} onChange={setModel} />
        {start.error && <Notice tone="bad">{start.error.message}</Notice>}
        <div className="row dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={start.isPending}>
            Start
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
