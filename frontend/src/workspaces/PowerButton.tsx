import { useMutation } from "@tanstack/react-query";
import { Play, RotateCw, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Workspace } from "../api/wire.gen";
import { useMayActIn } from "../projects/project";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { FormDialog } from "../ui/FormDialog";
import { Checkbox } from "../ui/fields";
import { capitalize, shortId } from "../ui/format";
import { Notice } from "../ui/states";
import { change, isDown, workspacePath } from "./api";

/** Stop, Resume or Start again, whichever the workspace and the person's rights allow. */
export function PowerButton({ workspace }: { workspace: Workspace }): ReactNode {
  const [stopping, setStopping] = useState(false);
  const resume = useMutation({ mutationFn: () => change(workspacePath(workspace.id, "resume")) });
  const failed = workspace.status === "failed";
  if (!useMayActIn(workspace.project)) return null;
  return (
    <>
      {!isDown(workspace) && (
        <Button icon={Square} disabled={workspace.status === "stopping"} onClick={() => setStopping(true)}>
          Stop
        </Button>
      )}
      {workspace.resumable && (
        <Button icon={failed ? RotateCw : Play} disabled={resume.isPending} onClick={() => resume.mutate()}>
          {failed ? "Start again" : "Resume"}
        </Button>
      )}
      {stopping && <StopDialog workspace={workspace} onClose={() => setStopping(false)} />}
      {resume.error && (
        <Dialog title={`${workspace.name} did not start`} onClose={resume.reset}>
          <Notice tone="bad">{capitalize(resume.error.message)}</Notice>
        </Dialog>
      )}
    </>
  );
}

function StopDialog({ workspace, onClose }: { workspace: Workspace; onClose: () => void }): ReactNode {
  const [snapshot, setSnapshot] = useState(true);
  return (
    <FormDialog
      title={`Stop ${workspace.name}`}
      action="Stop workspace"
      confirm={{ what: "id", answers: [shortId(workspace.id), workspace.id] }}
      onSubmit={() => change(workspacePath(workspace.id, "stop"), { body: { snapshot } })}
      onClose={onClose}
    >
      <p>Everything that runs in it ends. Conversations are kept.</p>
      <Checkbox label="Take a snapshot first" value={snapshot} onChange={setSnapshot} />
      {snapshot ? (
        <Notice>Its sessions pause, and carry on at Resume. If the snapshot fails, it does not stop.</Notice>
      ) : (
        <Notice tone="warn">Its files are deleted and its sessions end. It cannot resume.</Notice>
      )}
    </FormDialog>
  );
}
