import { useMutation } from "@tanstack/react-query";
import { Bot, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Conversation } from "../api/wire.gen";
import { pageKinds } from "../documents/kinds";
import { changeSession, sessionPath, useAgentNames } from "../sessions/api";
import { conversationName, useScreen } from "../sessions/screen";
import { Button } from "../ui/Button";
import { optionsOf, Select, TextField } from "../ui/fields";
import { ErrorNotice } from "../ui/states";
import type { Content } from "./layout";
import { NewTerminal } from "./NewTerminal";

interface ChooserProps {
  onChoose: (content: Content) => void;
}

/** What an empty pane can be given: something that the session has, or something new. */
export function Chooser({ onChoose }: ChooserProps): ReactNode {
  const { session, mayAct } = useScreen();
  const alive = mayAct && session.status !== "ended";
  return (
    <div className="chooser">
      <h3>Conversation</h3>
      <div className="row">
        {session.conversations.map(({ id }) => (
          <Button key={id} icon={Bot} onClick={() => onChoose({ kind: "conversation", ref: id })}>
            {conversationName(session, id)}
          </Button>
        ))}
      </div>
      {alive && <NewConversation onChoose={onChoose} />}
      {alive && (
        <>
          <h3>Terminal</h3>
          <div className="row">
            <NewTerminal onOpened={(ref) => onChoose({ kind: "terminal", ref })} />
          </div>
        </>
      )}
      {(mayAct || session.pages.length > 0) && <h3>Page</h3>}
      <div className="row">
        {session.pages.map(({ name, kind }) => (
          <Button key={name} icon={pageKinds[kind]?.icon} onClick={() => onChoose({ kind: "page", ref: name })}>
            {name}
          </Button>
        ))}
      </div>
      {mayAct && <NewPage onChoose={onChoose} />}
    </div>
  );
}

function NewConversation({ onChoose }: ChooserProps): ReactNode {
  const { session } = useScreen();
  const agents = useAgentNames(session.project);
  const [agent, setAgent] = useState("");
  const add = useMutation({
    mutationFn: () =>
      changeSession<Conversation>(sessionPath(session.id, "conversations"), { method: "POST", body: { agent } }),
    onSuccess: ({ id }) => onChoose({ kind: "conversation", ref: id }),
  });
  return (
    <div className="row">
      <Select
        label="Agent"
        layout="bare"
        options={optionsOf(agents)}
        value={agent || (agents[0] ?? "")}
        onChange={setAgent}
      />
      <Button icon={Plus} disabled={add.isPending} onClick={() => add.mutate()}>
        New conversation
      </Button>
      <ErrorNotice error={add.error} />
    </div>
  );
}

function NewPage({ onChoose }: ChooserProps): ReactNode {
  const { session } = useScreen();
  const [typed, setTyped] = useState("");
  const [kind, setKind] = useState("markdown");
  const label = pageKinds[kind]?.label ?? "";
  let usual = label;
  for (let n = 2; session.pages.some(({ name }) => name === usual); n++) usual = `${label} ${n}`;
  const add = useMutation({
    mutationFn: (name: string) =>
      changeSession(sessionPath(session.id, "pages", name), { method: "PUT", body: { kind, text: "", version: 0 } }),
    onSuccess: (_, name) => onChoose({ kind: "page", ref: name }),
  });
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        add.mutate(typed.trim() || usual);
      }}
    >
      <Select
        label="Kind of page"
        layout="bare"
        options={Object.entries(pageKinds).map(([value, { label }]) => ({ value, label }))}
        value={kind}
        onChange={setKind}
      />
      <TextField
        label="Name of the page"
        layout="bare"
        size={12}
        pattern="[^\/]*"
        placeholder={usual}
        value={typed}
        onChange={setTyped}
      />
      <Button type="submit" icon={Plus} disabled={add.isPending}>
        New page
      </Button>
      <ErrorNotice error={add.error} />
    </form>
  );
}
