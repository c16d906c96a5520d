import type { ReactNode } from "react";
import { elapsedMs, hasEnded } from "../api/runs";
import type { Run } from "../api/wire.gen";
import { formatDuration } from "../ui/format";
import { useNow } from "./clock";

/** The time since a run's dispatch, which stops when the run does. One that is out of sight need not tick. */
export function Elapsed({ run, seen = true }: { run: Run; seen?: boolean }): ReactNode {
  const ended = hasEnded(run);
  const ms = elapsedMs(run, useNow(seen && !ended));
  return formatDuration(ended ? ms : ms - (ms % 1000));
}
