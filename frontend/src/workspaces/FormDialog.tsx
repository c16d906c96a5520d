import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { TextField } from "../ui/fields";
import { capitalize } from "../ui/format";
import { Notice } from "../ui/states";

interface FormDialogProps {
  title: string;
  /** The words on the button that goes ahead. */
  action: string;
  /** What has to be typed first, for an action that destroys something. The first of the answers is shown. */
  confirm?: { what: string; answers: readonly string[] };
  onSubmit: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that closes once its request has worked, and else says why it has not. */
export function FormDialog({ title, action, confirm, onSubmit, onClose, children }: FormDialogProps): ReactNode {
  const attempt = useMutation({ mutationFn: onSubmit, onSuccess: onClose });
  const [typed, setTyped] = useState("");
  const confirmed = confirm?.answers.includes(typed.trim()) ?? true;
  return (
    <Dialog title={title} onClose={onClose} className="workspace-dialog">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate();
        }}
      >
        {children}
        {confirm && (
          <TextField
            label={`Type its ${confirm.what}, ${confirm.answers[0]}, to confirm`}
            className="mono"
            autoComplete="off"
            value={typed}
            onChange={setTyped}
          />
        )}
        {attempt.error && <Notice tone="bad">{capitalize(attempt.error.message)}</Notice>}
        <div className="row dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant={confirm ? "danger" : "primary"} disabled={!confirmed || attempt.isPending}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
