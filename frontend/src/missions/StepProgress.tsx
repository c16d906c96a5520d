import type { ReactNode } from "react";
import type { Step } from "../api/wire.gen";

/** How many steps have completed, beside a strip with a piece for each. */
export function StepProgress({ steps }: { steps: readonly Step[] }): ReactNode {
  return (
    <span className="step-progress">
      <span className="step-strip" aria-hidden>
        {steps.map((step) => (
          <span key={step.name} data-status={step.status} title={`${step.name}: ${step.status}`} />
        ))}
      </span>
      {steps.filter((step) => step.status === "completed").length} of {steps.length}
    </span>
  );
}
