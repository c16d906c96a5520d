import type { ReactNode } from "react";
import { Link } from "wouter";
import { missionPath } from "../api/runs";
import type { RunDetail, RunSpec } from "../api/wire.gen";
import { Cost, ShortId } from "../ui/badges";
import { Facts } from "../ui/Facts";
import { formatBytes, formatCount, formatPlural, formatTime } from "../ui/format";
import { runPagePath } from "./paths";

/** What the run was asked to do, and what it used. Facts that only some runs have are left out of the others. */
export function Details({ run }: { run: RunDetail }): ReactNode {
  const { spec, tokens } = run;
  const tokenCount = tokens.input + tokens.cache_read + tokens.cache_write + tokens.output;
  const occasional: Record<string, ReactNode> = {
    Prompt: spec.prompt && <Long text={spec.prompt} />,
    Allowed: spec.allow?.join(", "),
    Agent: run.agent,
    Model: run.model,
    Work:
      run.turns + run.tool_calls > 0 &&
      `${formatPlural(run.turns, "turn")}, ${formatPlural(run.tool_calls, "tool call")}`,
    Tokens: tokenCount > 0 && formatCount(tokenCount),
    Cost: (run.cost_usd !== null || tokenCount > 0) && <Cost run={run} />,
    "Peak memory": run.peak_memory !== null && formatBytes(run.peak_memory),
    "Called by": run.parent && (
      <Link href={runPagePath(run.parent)}>
        <ShortId id={run.parent} />
      </Link>
    ),
    Mission: run.mission && <Link href={missionPath(run.mission)}>{run.step || <ShortId id={run.mission} />}</Link>,
    Labels: Object.entries(run.labels ?? {})
      .map(([key, value]) => `${key}=${value}`)
      .join(", "),
  };
  return (
    <Facts
      facts={{
        Command: spec.command && <Long text={spec.command.map(quoted).join(" ")} />,
        Image: spec.image,
        Limits: limitsText(spec),
        Class: run.class,
        ...Object.fromEntries(Object.entries(occasional).filter(([, value]) => value)),
        Started: `${formatTime(run.started_at ?? run.dispatched_at)} by ${run.user}`,
      }}
    />
  );
}

function Long({ text }: { text: string }): ReactNode {
  return (
    <pre className="long" tabIndex={0}>
      {text}
    </pre>
  );
}

/** An argument as a shell would have to be given it. */
function quoted(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}

function limitsText({ cpus, memory, disk, processes, timeout }: RunSpec): string {
  return [
    cpus && `${cpus} CPU`,
    memory && `${formatBytes(memory as number)} memory`,
    disk && `${formatBytes(disk as number)} disk`,
    processes && `${formatCount(processes)} processes`,
    timeout && `${timeout} timeout`,
  ]
    .flatMap((limit) => (limit ? limit.replace(" ", "\u00a0") : []))
    .join(", ");
}
