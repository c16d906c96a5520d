import type { Run } from "../api/wire.gen";

export const MICROSECOND = 1e-6;

function microseconds(at: string): number {
  const fraction = /\.(\d+)/.exec(at)?.[1] ?? "";
  return Date.parse(at.replace(/\.\d+/, "")) * 1000 + Number(fraction.padEnd(6, "0").slice(0, 6));
}

/** How many seconds into the run a moment lies, to the microsecond, which a Date would drop. */
export function exactOffset(run: Run, at: string): number {
  return Math.max(0, (microseconds(at) - microseconds(run.started_at ?? run.dispatched_at)) / 1e6);
}

/** How long the run is, or has been going. */
export function lengthOf(run: Run, now: number): number {
  if (run.ended_at) return exactOffset(run, run.ended_at);
  return run.started_at ? Math.max(exactOffset(run, run.updated_at), (now - Date.parse(run.started_at)) / 1000) : 0;
}
