import { Fragment, type ReactNode } from "react";
import { DASH } from "./format";

/** Names beside their values. A value that is empty or null is shown as unknown. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value || value === 0 ? value : DASH}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
