import { allTokens } from "../api/runs";
import type { Spend, SpendGroup } from "../api/wire.gen";
import { formatCost, formatCount } from "../ui/format";

export type Step = "hour" | "day" | "month";

export interface Metric {
  label: string;
  of: (totals: Omit<SpendGroup, "key">) => number | null;
  format: (value: number | null) => string;
}

export const metrics = {
  cost: { label: "Cost", of: (totals) => totals.cost_usd, format: formatCost },
  tokens: { label: "Tokens", of: (totals) => allTokens(totals.tokens), format: formatCount },
  runs: { label: "Runs", of: (totals) => totals.runs, format: formatCount },
  failures: { label: "Failures", of: (totals) => totals.failed, format: formatCount },
} satisfies Record<string, Metric>;

/** One colour of the chart. It has a value for each step, which is null where nothing is known. */
export interface Series {
  label: string;
  colour: string;
  values: (number | null)[];
}

// Red and amber are kept for trouble.
const colours = ["#4f86f0", "#22b0a0", "#9a74e8", "#d871b4", "#7fae3f"];
const restColour = "#858c99";

/** The start of the step that lies `count` steps after the one that holds `at`, in the browser's zone. */
export function stepStart(at: number, step: Step, count = 0): number {
  const date = new Date(at);
  if (step === "month") return new Date(date.getFullYear(), date.getMonth() + count).getTime();
  if (step === "day") return new Date(date.getFullYear(), date.getMonth(), date.getDate() + count).getTime();
  return at - date.getMinutes() * 60_000 - (at % 60_000) + count * 3_600_000;
}

/** The starts of the steps from `since` to `now`, and of any others that have rows. */
export function stepsOf(spend: Spend, since: number, now: number): number[] {
  const steps = new Set(spend.rows.map((row) => Date.parse(row.time)));
  for (let at = since; at <= now; at = stepStart(at, spend.step as Step, 1)) steps.add(at);
  return [...steps].sort((a, b) => a - b);
}

/** A series for each of the groups that are largest by the metric, and one for all the rest. */
export function seriesOf(
  spend: Spend,
  steps: readonly number[],
  metric: Metric,
  name: (key: string) => string,
): Series[] {
  const size = (group: SpendGroup): number => metric.of(group) ?? 0;
  const groups = spend.groups.filter((group) => size(group) > 0).sort((a, b) => size(b) - size(a));
  const blank = (label: string, colour: string): Series => ({ label, colour, values: steps.map(() => null) });
  const named = new Map(
    groups.slice(0, colours.length).map(({ key }, i) => [key, blank(name(key), colours[i] ?? restColour)]),
  );
  const rest = blank("Others", restColour);
  const places = new Map(steps.map((at, index) => [at, index]));
  for (const row of spend.rows) {
    const { values } = named.get(row.key) ?? rest;
    const [place, value] = [places.get(Date.parse(row.time)), metric.of(row)];
    if (place !== undefined && value !== null) values[place] = (values[place] ?? 0) + value;
  }
  return groups.length > named.size ? [...named.values(), rest] : [...named.values()];
}
