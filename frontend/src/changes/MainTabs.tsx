import { lazy, type ReactNode, Suspense } from "react";
import { useLocation, useSearch } from "wouter";
import type { Run } from "../api/wire.gen";
import { queryWith, useParam } from "../ui/params";
import { Loading } from "../ui/states";
import { Tabs } from "../ui/Tabs";

const ChangesPanel = lazy(async () => ({ default: (await import("./ChangesPanel")).ChangesPanel }));

/** The main column of a run: its changes, or else the children. A run with no /work of its own has no tabs. */
export function MainTabs({ run, children }: { run: Run; children: ReactNode }): ReactNode {
  const [path] = useLocation();
  useSearch(); // the tabs' links keep the rest of the address
  const shown = useParam("tab") === "changes";
  if (run.class === "external" || run.parent || run.workspace) return children;
  return (
    <div className="run-main">
      <Tabs
        label="Parts of the run"
        tabs={[
          { href: path + queryWith({ tab: null }), label: "Replay", current: !shown },
          { href: path + queryWith({ tab: "changes" }), label: "Changes", current: shown },
        ]}
      />
      {shown ? (
        <Suspense fallback={<Loading what="the changes" />}>
          <ChangesPanel run={run} />
        </Suspense>
      ) : (
        children
      )}
    </div>
  );
}
