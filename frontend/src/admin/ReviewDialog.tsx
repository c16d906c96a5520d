import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/http";
import type { Amendment, SettingsRequest } from "../api/wire.gen";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { DASH } from "../ui/format";
import { Notice } from "../ui/states";
import { type Column, Table } from "../ui/Table";

export function changeSettings(body: SettingsRequest): Promise<Amendment[]> {
  return api("/admin/settings", { method: "PATCH", body });
}

const columns: readonly Column<Amendment>[] = [
  {
    header: "Setting",
    cell: (change) => (
      <>
        <span className="mono">{change.what}</span>
        {change.follows && <div className="muted">follows {change.follows}</div>}
      </>
    ),
  },
  { header: "From", cell: (change) => change.from || DASH },
  { header: "To", cell: (change) => <strong>{change.to || DASH}</strong> },
];

interface ReviewProps {
  set: Record<string, string>;
  changes: readonly Amendment[];
  onSaved: () => void;
  onClose: () => void;
}

/** Lists all that saving would change, as the server has worked it out. */
export function ReviewDialog({ set, changes, onSaved, onClose }: ReviewProps): ReactNode {
  const client = useQueryClient();
  const save = useMutation({
    mutationFn: () => changeSettings({ set }),
    onSuccess: () => client.invalidateQueries({ queryKey: ["admin"] }).then(onSaved),
  });
  return (
    <Dialog title="Review changes" className="admin-review" onClose={onClose}>
      {changes.length === 0 ? (
        <p>The settings already have these values.</p>
      ) : (
        <Table label="Changes" columns={columns} rows={changes} rowKey={(change) => change.what} />
      )}
      <p className="muted">Resources and timeouts apply only to sandboxes that are created afterwards.</p>
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      <div className="row dialog-actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" disabled={save.isPending} onClick={() => save.mutate()}>
          Save
        </Button>
      </div>
    </Dialog>
  );
}
