import type { ReactNode } from "react";
import { useNow } from "../live/clock";
import { live } from "../live/live";
import { formatDuration } from "../ui/format";
import { useSignal } from "../ui/signal";
import { Notice } from "../ui/states";

/** Says that the server is away. It floats, so that nothing moves when it appears. */
export function ConnectionBanner(): ReactNode {
  const link = useSignal(live.link);
  const now = useNow(link.state === "lost");
  if (link.state !== "lost") return null;
  return (
    <div className="connection-banner">
      <Notice tone="warn">
        Connection to the server lost. Reconnecting…{" "}
        <span aria-hidden>What you see is {formatDuration(Math.max(1000, now - link.since))} old.</span>
      </Notice>
    </div>
  );
}
