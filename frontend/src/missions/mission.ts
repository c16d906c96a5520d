import type { Attempt, Mission, Run, Step } from "../api/wire.gen";

export const REFRESH_MS = 1000;

/** A stretch of time, in milliseconds. */
export interface Span {
  from: number;
  length: number;
}

export function spanOf(from: string, until: string | null, now: number): Span {
  const start = Date.parse(from);
  return { from: start, length: Math.max(0, (until ? Date.parse(until) : now) - start) };
}

export function missionSpan(mission: Mission, now: number): Span {
  return spanOf(mission.started_at, mission.ended_at, now);
}

/** A step's run or a tool, with the tools that it called. */
export interface Branch extends Attempt {
  name: string;
  tools: Branch[];
}

/** The runs of a step, each with its tools. `runs` are the mission's, the most recently dispatched first. */
export function branchesOf(step: Step, runs: readonly Run[]): Branch[] {
  const called = new Map<string, Run[]>();
  for (const run of runs.toReversed()) {
    if (run.step !== step.name) continue;
    const siblings = called.get(run.parent) ?? [];
    siblings.push(run);
    called.set(run.parent, siblings);
  }
  const toolsOf = (id: string): Branch[] =>
    (called.get(id) ?? []).map((tool) => ({ ...tool, run: tool.id, tools: toolsOf(tool.id) }));
  return step.attempts.map((attempt, index) => ({
    ...attempt,
    name: step.attempts.length > 1 ? `Attempt ${index + 1}` : "Run",
    tools: toolsOf(attempt.run),
  }));
}

const SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const DAY_MS = 86_400_000;
const MAX_TICKS = 6;

/** Round offsets, from 0, to mark on an axis of that many milliseconds. */
export function ticksOf(length: number): number[] {
  const least = length / MAX_TICKS;
  const gap = SECONDS.map((s) => s * 1000).find((ms) => ms >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
  return Array.from({ length: Math.floor((length * 0.92) / gap) + 1 }, (_, index) => index * gap);
}
