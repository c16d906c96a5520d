import { useMutation } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { TextField } from "./fields";
import { ErrorNotice } from "./states";

interface FormDialogProps<Answer> {
  title: string;
  /** The words on the button that goes ahead. */
  action: string;
  /** Marks that button as one that destroys something, as `confirm` does too. */
  danger?: boolean;
  /** What has to be typed first. The first of the answers is shown. */
  confirm?: { what: string; answers: readonly string[] };
  className?: string;
  onSubmit: () => Promise<Answer>;
  /** Takes the place of `onClose` once the request has worked. */
  onDone?: (answer: Answer) => void;
  onClose: () => void;
  children: ReactNode;
}

/** Fields in a dialog that closes once its request has worked, and else says why it has not. */
export function FormDialog<Answer>(props: FormDialogProps<Answer>): ReactNode {
  const { title, action, danger, confirm, className, onSubmit, onClose, onDone = onClose, children } = props;
  const attempt = useMutation({ mutationFn: onSubmit, onSuccess: onDone });
  const [typed, setTyped] = useState("");
  const confirmed = confirm?.answers.includes(typed.trim()) ?? true;
  return (
    <Dialog title={title} className={className} onClose={onClose}>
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
        <ErrorNotice error={attempt.error} />
        <div className="row dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button
            type="submit"
            variant={danger || confirm ? "danger" : "primary"}
            disabled={!confirmed || attempt.isPending}
          >
            {attempt.isPending && <LoaderCircle aria-hidden className="spinner" />}
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
