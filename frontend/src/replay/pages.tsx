import type { ReactNode } from "react";
import { useParams } from "wouter";
import type { PageEntry } from "../shell/pages";
import { setParams, useParam } from "../ui/params";
import { RunView } from "./RunView";

function RunPage(): ReactNode {
  const { id = "" } = useParams();
  const seconds = Number.parseFloat(useParam("t") ?? "");
  return (
    <div className="run-page">
      <RunView
        runId={id}
        offset={seconds >= 0 ? seconds : undefined}
        onOffset={(offset) => setParams({ t: offset?.toString() ?? null })}
      />
    </div>
  );
}

export const pages: readonly PageEntry[] = [{ path: "/runs/:id", component: RunPage }];
