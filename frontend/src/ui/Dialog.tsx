import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { Button, IconButton } from "./Button";
import { ErrorNotice } from "./states";

interface ModalProps {
  label: string;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

/** A bare modal dialog, open while it is mounted. Esc asks to close it, and the focus then goes back to where it was. */
export function Modal({ label, className = "", onClose, children }: ModalProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      // biome-ignore lint/a11y/noRedundantRoles: scripts look for [role=dialog]
      role="dialog"
      aria-label={label}
      tabIndex={-1}
      className={`dialog ${className}`}
      onCancel={(event) => {
        if (event.target !== event.currentTarget) return; // a dialog or file picker inside this one
        event.preventDefault();
        onClose();
      }}
    >
      {children}
    </dialog>
  );
}

/** A modal dialog with a title and a close button. Put its buttons last, in className="row dialog-actions". */
export function Dialog({ title, children, ...rest }: Omit<ModalProps, "label"> & { title: string }): ReactNode {
  return (
    <Modal label={title} {...rest}>
      <div className="dialog-header">
        <h2 className="truncate">{title}</h2>
        <IconButton label="Close" icon={X} onClick={rest.onClose} />
      </div>
      <div className="dialog-body stack">{children}</div>
    </Modal>
  );
}

interface ConfirmProps {
  title: string;
  /** The words on the button that goes ahead. */
  action: string;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that cannot be undone. It closes once that has worked, and else says why it has not. */
export function Confirm({ title, action, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  const attempt = useMutation({ mutationFn: onConfirm, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      <ErrorNotice error={attempt.error} />
      <div className="row dialog-actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="danger" disabled={attempt.isPending} onClick={() => attempt.mutate()}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}
