import type { ReactNode } from "react";
import type { Plan, WorkspaceSize } from "../api/wire.gen";
import { CUSTOM_SIZE, hasSize } from "../plans/terms";
import { TextField } from "../ui/fields";
import { formatBytes } from "../ui/format";
import type { Draft } from "./draft";
import { sizeText } from "./words";

interface SizeFieldsProps {
  draft: Draft;
  sizes: readonly WorkspaceSize[];
  plan: Plan | undefined;
  onChange: (change: Partial<Draft>) => void;
}

export function SizeFields({ draft, sizes, plan, onChange }: SizeFieldsProps): ReactNode {
  const choice = (name: string, about: string, available: boolean): ReactNode => (
    <label key={name}>
      <input
        type="radio"
        name="size"
        disabled={!available || !hasSize(plan, name)}
        checked={name === draft.size}
        onChange={() => onChange({ size: name, storage: undefined })}
      />
      <strong>{name}</strong>
      <span>{about}</span>
      {hasSize(plan, name) ? (
        !available && <span title="No runner can hold this size">Unavailable</span>
      ) : (
        <span>Not in the plan</span>
      )}
    </label>
  );
  const number = { type: "number", required: true, min: 0, step: "any" };
  return (
    <>
      <fieldset className="workspace-sizes">
        <legend>Size</legend>
        {sizes.map((size) =>
          choice(size.name, `${sizeText(size)} · ${formatBytes(size.storage)} of storage`, size.available === true),
        )}
        {choice(CUSTOM_SIZE, "CPUs and memory of your choice", true)}
      </fieldset>
      {draft.size === CUSTOM_SIZE && (
        <div className="workspace-fields">
          <TextField label="CPUs" {...number} value={draft.cpus} onChange={(cpus) => onChange({ cpus })} />
          <TextField
            label="Memory (GiB)"
            {...number}
            value={draft.memory}
            onChange={(memory) => onChange({ memory })}
          />
        </div>
      )}
    </>
  );
}
