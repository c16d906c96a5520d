import type { ReactNode } from "react";
import { useLocation, useSearch } from "wouter";
import type { Run } from "../api/wire.gen";
import { formatCount } from "../ui/format";
import { queryWith, useParam } from "../ui/params";
import { Tabs } from "../ui/Tabs";
import { RecordList } from "./RecordList";

/** Whether the address asks for a run's record beside its replay. */
export function useRecordShown(): boolean {
  return useParam("side") === "record";
}

/** What stands beside a replay: the run's record, or else the children. */
export function SideTabs({ run, children }: { run: Run; children: ReactNode }): ReactNode {
  const [path] = useLocation();
  useSearch(); // the tabs' links keep the rest of the address
  const shown = useRecordShown();
  const label = run.refusals ? `Record · ${formatCount(run.refusals)} refused` : "Record";
  return (
    <>
      <Tabs
        label="Beside the replay"
        tabs={[
          { href: path + queryWith({ side: null }), label: "Details", current: !shown },
          { href: path + queryWith({ side: "record" }), label, current: shown },
        ]}
      />
      {shown ? (
        <section aria-label="Record" className="run-record">
          <RecordList run={run} />
        </section>
      ) : (
        children
      )}
    </>
  );
}
