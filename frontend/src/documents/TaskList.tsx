import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SessionPage } from "../api/wire.gen";
import { Button, IconButton } from "../ui/Button";
import { TextField } from "../ui/fields";
import { formatPlural } from "../ui/format";
import type { PageEditor } from "./usePage";

export function TaskList({
  page,
  editor,
  mayAct,
}: {
  page: SessionPage;
  editor: PageEditor;
  mayAct: boolean;
}): ReactNode {
  const [typed, setTyped] = useState("");
  // The tasks are the saved text's, so their lines hold only while nothing is unsaved.
  const locked = !mayAct || editor.unsaved;
  const add = (): void => {
    const { text } = editor;
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    editor.commit(`${text}${text === "" || text.endsWith("\n") ? "" : lineEnd}- [ ] ${typed.trim()}${lineEnd}`);
    setTyped("");
  };
  const remove = (line: number): void => {
    const lines = page.text.split("\n");
    editor.commit(lines.toSpliced(line - 1, 1).join("\n"));
  };
  return (
    <div className="stack">
      <p className="muted">
        {page.tasks.filter(({ done }) => done).length} of {formatPlural(page.tasks.length, "task")} done
      </p>
      <ul className="task-list">
        {page.tasks.map(({ line, text, done }) => (
          <li key={line}>
            <label>
              <input
                type="checkbox"
                checked={done}
                disabled={locked}
                onChange={() => editor.tick({ task: text, line, done: !done })}
              />
              <span>{text}</span>
            </label>
            {mayAct && <IconButton label={`Remove ${text}`} icon={X} disabled={locked} onClick={() => remove(line)} />}
          </li>
        ))}
      </ul>
      {mayAct && (
        <form
          className="task-form"
          onSubmit={(event) => {
            event.preventDefault();
            if (typed.trim()) add();
          }}
        >
          <TextField label="New task" layout="bare" placeholder="New task" value={typed} onChange={setTyped} />
          <Button type="submit" icon={Plus}>
            Add
          </Button>
        </form>
      )}
    </div>
  );
}
