import { useMutation } from "@tanstack/react-query";
import { ArrowUp, Square } from "lucide-react";
import type { ReactNode } from "react";
import { changeSession, sessionPath } from "../sessions/api";
import { Button, IconButton } from "../ui/Button";
import { useDraft } from "../ui/draft";
import { ErrorNotice } from "../ui/states";

interface ComposerProps {
  session: string;
  talk: string;
  name: string;
  /** Given while a message runs. */
  onStop?: () => void;
}

export function Composer({ session, talk, name, onStop }: ComposerProps): ReactNode {
  const [text = "", setText] = useDraft<string>(`message.${session}.${talk}`);
  const send = useMutation({
    mutationFn: (text: string) =>
      changeSession(sessionPath(session, "messages"), { method: "POST", body: { text, conversation: talk } }),
    scope: { id: `send ${session} ${talk}` },
    onError: (_, unsent) => setText((typed) => [unsent, typed].filter(Boolean).join("\n")),
  });
  const submit = (): void => {
    if (text.trim() === "") return;
    send.mutate(text);
    setText(undefined);
  };
  return (
    <div className="composer">
      <ErrorNotice error={send.error} />
      <div className="composer-box">
        <textarea
          aria-label={`Message to ${name}`}
          placeholder={`Message ${name}`}
          rows={1}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            submit();
          }}
        />
        {onStop && <IconButton label="Stop the agent" icon={Square} onClick={onStop} />}
        <Button
          variant="primary"
          icon={ArrowUp}
          aria-label="Send"
          title="Enter sends, and Shift+Enter begins a line"
          disabled={text.trim() === ""}
          onClick={submit}
        />
      </div>
    </div>
  );
}
