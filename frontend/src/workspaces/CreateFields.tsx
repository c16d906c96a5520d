import type { ReactNode } from "react";
import type { Snapshot, WorkspaceSize } from "../api/wire.gen";
import { useMyProjects } from "../projects/project";
import { Checkbox, optionsOf, Select, TextField } from "../ui/fields";
import { formatBytes } from "../ui/format";
import { idleTimeouts, lifetimes, sizeText } from "./words";

export const GIB: number = 1024 ** 3;

/** A new workspace, as its form holds it. */
export interface Draft {
  name: string;
  project: string;
  /** A snapshot's id, or nothing for an image. */
  from: string;
  image: string;
  repo: string;
  repoSecret: string;
  allow: string;
  size: string;
  /** In GiB. */
  storage: string;
  lifetime: string;
  idle: string;
  snapshot: boolean;
}

interface CreateFieldsProps {
  draft: Draft;
  sizes: readonly WorkspaceSize[];
  snapshots: readonly Snapshot[];
  chooseProject: boolean;
  onChange: (draft: Draft) => void;
}

export function CreateFields({ draft, sizes, snapshots, chooseProject, onChange }: CreateFieldsProps): ReactNode {
  const projects = optionsOf(useMyProjects());
  const sources = [
    { value: "", label: "An image" },
    ...snapshots.map(({ id, name, workspace_name }) => ({ value: id, label: `${name}, of ${workspace_name}` })),
  ];
  const most = sizes.find(({ name }) => name === draft.size)?.storage ?? 0;
  function bind<Key extends keyof Draft>(key: Key): { value: Draft[Key]; onChange: (value: Draft[Key]) => void } {
    return { value: draft[key], onChange: (value) => onChange({ ...draft, [key]: value }) };
  }
  return (
    <>
      <div className="workspace-fields">
        <TextField label="Name" required maxLength={100} {...bind("name")} />
        {chooseProject && <Select label="Project" options={projects} {...bind("project")} />}
      </div>
      <div className="workspace-fields">
        <Select label="Start from" options={sources} {...bind("from")} />
        {!draft.from && <TextField label="Image" placeholder="The default image" {...bind("image")} />}
      </div>
      <div className="workspace-fields">
        <TextField label="Repository" placeholder="Optional: URL#branch" {...bind("repo")} />
        <TextField
          label="Secret with its token"
          placeholder="Optional: GITHUB_TOKEN"
          disabled={!draft.repo.trim()}
          {...bind("repoSecret")}
        />
      </div>
      <TextField label="Hosts it may reach" placeholder="Optional: example.com:443, …" {...bind("allow")} />
      <fieldset className="workspace-sizes">
        <legend>Size</legend>
        {sizes.map((size) => (
          <label key={size.name}>
            <input
              type="radio"
              name="size"
              disabled={!size.available}
              checked={size.name === draft.size}
              onChange={() => onChange({ ...draft, size: size.name, storage: String(size.storage / GIB) })}
            />
            <strong>{size.name}</strong>
            <span>
              {sizeText(size)} · {formatBytes(size.storage)} of storage
            </span>
            {!size.available && <span title="No runner can hold this size">Unavailable</span>}
          </label>
        ))}
      </fieldset>
      <div className="workspace-fields">
        <TextField
          label="Storage (GiB)"
          type="number"
          required
          min={0}
          max={most / GIB}
          step="any"
          {...bind("storage")}
        />
        <Select label="Lifetime" options={lifetimes} {...bind("lifetime")} />
        <Select
          label="Idle timeout"
          options={[{ value: "", label: "The default" }, ...idleTimeouts]}
          {...bind("idle")}
        />
      </div>
      <Checkbox label="Take a snapshot when it stops" {...bind("snapshot")} />
    </>
  );
}
