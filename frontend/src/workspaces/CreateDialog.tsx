import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Snapshot, Workspace, WorkspaceSize, WorkspaceSpec } from "../api/wire.gen";
import { DEFAULT_PROJECT } from "../projects/project";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice, Notice } from "../ui/states";
import { change, useSizes, useSnapshots, workspacePath } from "./api";
import { CreateFields, type Draft, GIB } from "./CreateFields";
import { sizeText, spanText } from "./words";

interface CreateDialogProps {
  /** Without one, the person chooses. */
  project?: string;
  from?: Snapshot;
  onClose: () => void;
}

export function CreateDialog(props: CreateDialogProps): ReactNode {
  const sizes = useSizes();
  return (
    <Dialog title="Create a workspace" onClose={props.onClose}>
      <Loaded query={sizes} what="the sizes">
        {(all) => <Steps {...props} sizes={all} />}
      </Loaded>
    </Dialog>
  );
}

function firstDraft(sizes: readonly WorkspaceSize[], project = DEFAULT_PROJECT, from?: Snapshot): Draft {
  const available = sizes.filter((size) => size.available);
  const size = available.find(({ name }) => name === from?.workspace_size) ?? available[0];
  return {
    name: "",
    project,
    from: from?.id ?? "",
    image: "",
    repo: "",
    repoSecret: "",
    allow: "",
    size: size?.name ?? "",
    storage: String((size?.storage ?? 0) / GIB),
    lifetime: "8h",
    idle: "",
    snapshot: true,
  };
}

function specOf(draft: Draft): WorkspaceSpec {
  return {
    name: draft.name,
    project: draft.project,
    from: draft.from,
    image: draft.from ? "" : draft.image.trim(),
    repo: draft.repo.trim(),
    repo_secret: draft.repo.trim() && draft.repoSecret.trim(),
    allow: draft.allow.split(/[\s,]+/).filter(Boolean),
    size: draft.size,
    storage: Math.round(Number(draft.storage) * GIB),
    lifetime: draft.lifetime,
    idle_timeout: draft.idle || undefined,
    snapshot_on_stop: draft.snapshot,
  };
}

function Steps({ project, from, sizes, onClose }: CreateDialogProps & { sizes: WorkspaceSize[] }): ReactNode {
  const [, navigate] = useLocation();
  const snapshots = useSnapshots().data?.filter(({ status }) => status === "ready") ?? [];
  const [draft, setDraft] = useState(() => firstDraft(sizes, project, from));
  const [reviewing, setReviewing] = useState(false);
  const spec = specOf(draft);
  const create = useMutation({
    mutationFn: () => change<Workspace>("/workspaces", { body: spec }),
    onSuccess: ({ id }) => {
      onClose();
      navigate(workspacePath(id));
    },
  });
  const size = sizes.find(({ name }) => name === draft.size);
  const source = snapshots.find(({ id }) => id === draft.from);
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (reviewing) return create.mutate();
        create.reset();
        setReviewing(true);
      }}
    >
      {reviewing ? (
        <>
          <Facts
            facts={{
              Name: draft.name,
              Project: draft.project,
              "Starts from": source ? `The snapshot ${source.name}` : spec.image || "The default image",
              Repository: spec.repo || "None",
              ...(spec.repo_secret && { "Its secret": spec.repo_secret }),
              "May reach": spec.allow?.join(", ") || "Nothing",
              Size: size && sizeText(size),
              Storage: `${draft.storage}GiB`,
              Lifetime: spanText(draft.lifetime, "No limit"),
              "Idle timeout": draft.idle ? spanText(draft.idle, "Never") : "The default",
              "On stopping": draft.snapshot ? "A snapshot is taken" : "Its files are deleted",
            }}
          />
          <Notice>Size and storage cannot be changed later.</Notice>
        </>
      ) : (
        <CreateFields {...{ draft, sizes, snapshots }} chooseProject={!project} onChange={setDraft} />
      )}
      <ErrorNotice error={create.error} />
      <div className="row dialog-actions">
        <Button onClick={reviewing ? () => setReviewing(false) : onClose}>{reviewing ? "Back" : "Cancel"}</Button>
        <Button type="submit" variant="primary" disabled={create.isPending || !size}>
          {reviewing ? "Create" : "Review"}
        </Button>
      </div>
    </form>
  );
}
