import type { ReactNode } from "react";
import { Button, CopyButton } from "./Button";
import { Dialog } from "./Dialog";

interface SecretDialogProps {
  title: string;
  secret: string;
  onClose: () => void;
  /** What it is for. */
  children: ReactNode;
}

/** Hands over a secret that the server will not show again. */
export function SecretDialog({ title, secret, onClose, children }: SecretDialogProps): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children} It is shown only now.</p>
      <textarea className="input mono secret" aria-label={title} readOnly value={secret} />
      <div className="row dialog-actions">
        <CopyButton text={secret}>Copy</CopyButton>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
