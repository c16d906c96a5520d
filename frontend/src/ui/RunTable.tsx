import type { ReactNode } from "react";
import { Link } from "wouter";
import { missionPath, reasonText, runPath } from "../api/runs";
import type { Run } from "../api/wire.gen";
import { Elapsed } from "../live/Elapsed";
import { Chip, Cost, ScriptedChip, ShortId, StatusBadge } from "./badges";
import { DASH, formatCount, formatTime } from "./format";
import { type Column, Table } from "./Table";

interface RunTableProps {
  label: string;
  runs: readonly Run[];
  /** Where a run's name leads; by default, to the run on the wall. */
  pathTo?: (id: string) => string;
  extraColumns?: readonly Column<Run>[];
}

export function RunTable({ label, runs, pathTo = runPath, extraColumns = [] }: RunTableProps): ReactNode {
  const name: Column<Run> = {
    header: "Name",
    cell: (run) => (
      <>
        <Link href={pathTo(run.id)}>{run.name}</Link> <ScriptedChip run={run} />
      </>
    ),
  };
  return <Table label={label} rows={runs} rowKey={(run) => run.id} columns={[name, ...columns, ...extraColumns]} />;
}

const columns: readonly Column<Run>[] = [
  { header: "Status", cell: (run) => <StatusBadge status={run.status} detail={reasonText(run)} /> },
  { header: "Run", cell: (run) => <ShortId id={run.id} /> },
  { header: "Kind", cell: (run) => <Chip>{run.kind}</Chip> },
  {
    header: "Mission",
    cell: (run) =>
      run.mission ? (
        <Link href={missionPath(run.mission)}>
          <ShortId id={run.mission} />
        </Link>
      ) : (
        DASH
      ),
  },
  { header: "Dispatched", cell: (run) => formatTime(run.dispatched_at) },
  { header: "Elapsed", numeric: true, cell: (run) => <Elapsed run={run} /> },
  { header: "Turns", numeric: true, cell: (run) => formatCount(run.turns) },
  { header: "Cost", numeric: true, cell: (run) => <Cost run={run} /> },
];
