import type { ReactNode } from "react";
import { useInbox, useWaitingMarks } from "./useInbox";
import "./count.css";

/** The sidebar's count. It asks the server nothing while no run waits. */
export function WaitingCount(): ReactNode {
  return useWaitingMarks() !== "" && <Count />;
}

function Count(): ReactNode {
  const count = useInbox(false).data?.length;
  if (!count) return null;
  return (
    <span className="chip inbox-count" title={`${count} waiting for a person`}>
      {count}
    </span>
  );
}
