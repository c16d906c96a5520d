import type { ReactNode } from "react";
import type { Run } from "../api/wire.gen";
import { Select } from "../ui/fields";
import { formatCount } from "../ui/format";
import { setParams } from "../ui/params";
import { needNames } from "./arrange";

/** A strip for each way in which a run needs a person, with the reason. */
export function NeedRibbons({ run }: { run: Run }): ReactNode {
  return run.attention?.map(({ need, why }) => (
    <p key={need} className="ribbon need truncate" title={why}>
      <strong>{needNames[need] ?? need}</strong> · {why}
    </p>
  ));
}

export function Refusals({ run }: { run: Run }): ReactNode {
  if (!run.refusals) return null;
  return (
    <span className="wall-needs" title="Attempts that were refused; the run's record lists them">
      {formatCount(run.refusals)} refused
    </span>
  );
}

export function NeedFilter({ value }: { value: string }): ReactNode {
  return (
    <Select
      label="Mark"
      layout="bare"
      value={value}
      onChange={(need) => setParams({ need })}
      options={[
        { value: "", label: "Marked or not" },
        { value: "any", label: "Needs a person" },
        ...Object.entries(needNames).map(([need, label]) => ({ value: need, label })),
      ]}
    />
  );
}
