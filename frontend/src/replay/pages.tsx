import type { ReactNode } from "react";
import { useParams } from "wouter";
import type { PageEntry } from "../shell/pages";
import { RunView } from "./RunView";
import { useLinkedMoment } from "./useLinkedMoment";

function RunPage(): ReactNode {
  const { id = "" } = useParams();
  return (
    <div className="run-page">
      <RunView runId={id} {...useLinkedMoment()} />
    </div>
  );
}

export const pages: readonly PageEntry[] = [{ path: "/runs/:id", component: RunPage }];
