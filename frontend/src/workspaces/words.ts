import type { Option } from "../ui/fields";
import { formatBytes, formatDuration } from "../ui/format";

/** The server's word for a length of time that is no limit. */
export const NONE = "0s";

const names: Record<string, string> = {
  "15m": "15 minutes",
  "30m": "30 minutes",
  "1h": "1 hour",
  "2h": "2 hours",
  "4h": "4 hours",
  "8h": "8 hours",
  "24h": "24 hours",
};

export function spanText(span: string, none = "None"): string {
  return span === NONE ? none : (names[span] ?? span);
}

function spans(values: readonly string[], none?: string): Option<string>[] {
  return values.map((value) => ({ value, label: spanText(value, none) }));
}

export const lifetimes: readonly Option<string>[] = spans(["1h", "2h", "4h", "8h", NONE], "No limit");
export const idleTimeouts: readonly Option<string>[] = spans(["15m", "30m", "1h", "2h", NONE], "Never");
export const awakeSpans: readonly Option<string>[] = spans(["1h", "8h", "24h"]);

export function sizeText({ cpus, memory }: { cpus: number; memory: number }): string {
  return `${cpus} CPU · ${formatBytes(memory)}`;
}

/** A share of all the CPUs that a workspace has. */
export function cpuText(busy: number, cpus: number): string {
  return `${Math.min(100, Math.round((100 * busy) / cpus))}%`;
}

export function agoText(at: string, now: number): string {
  const ms = now - Date.parse(at);
  return ms < 60_000 ? "Just now" : `${formatDuration(ms).split(" ")[0]} ago`;
}
