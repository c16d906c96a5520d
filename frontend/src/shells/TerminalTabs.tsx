import { KeyRound, Maximize2, Plus, SquareTerminal, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Run } from "../api/wire.gen";
import { Absent, Panel } from "../inside/Panel";
import { Button, IconButton } from "../ui/Button";
import { Empty, ErrorNotice, Loading } from "../ui/states";
import { workspacePath } from "../workspaces/api";
import { MAX_TERMINALS } from "./api";
import { LiveTerminal } from "./LiveTerminal";
import { NewTerminalDialog } from "./NewTerminalDialog";
import { useTabs } from "./useTabs";

interface TerminalTabsProps {
  workspace: string;
  fullPage?: boolean;
  /** Goes at the end of the bar. */
  extra?: ReactNode;
}

/** A person's terminals in a workspace, as tabs. */
export function TerminalTabs(props: TerminalTabsProps): ReactNode {
  return <Tabs key={props.workspace} {...props} />;
}

function Tabs({ workspace, fullPage, extra }: TerminalTabsProps): ReactNode {
  const state = useTabs(workspace);
  const { tabs, shown } = state;
  const [clicks, setClicks] = useState(1);
  const [asking, setAsking] = useState(false);
  const full = !tabs || tabs.length >= MAX_TERMINALS || state.opening;
  const bar = (
    <>
      <ul className="inside-lead inside-list terminal-tabs" aria-label="Open terminals">
        {tabs?.map((run, index) => (
          <li key={run.id}>
            <button
              type="button"
              aria-current={run === shown}
              onClick={() => {
                state.show(run.id);
                setClicks(clicks + 1);
              }}
            >
              {title(run, index)}
            </button>
            <IconButton label={`Close ${title(run, index)}`} icon={X} onClick={() => state.close(run.id)} />
          </li>
        ))}
      </ul>
      <span
        className="chip"
        title="What a terminal shows is kept for Activity. What it does not show, such as a password, is not."
      >
        recorded
      </span>
      <IconButton label="New terminal" icon={Plus} disabled={full} onClick={() => state.open()} />
      <IconButton label="New terminal with access…" icon={KeyRound} disabled={full} onClick={() => setAsking(true)} />
      {!fullPage && (
        <Link
          className="button quiet"
          href={workspacePath(workspace, "terminal")}
          aria-label="Open as a full page"
          title="Open as a full page"
        >
          <Maximize2 aria-hidden />
        </Link>
      )}
      {extra}
    </>
  );
  return (
    <Panel label="Terminals" bar={bar}>
      <ErrorNotice error={state.actionError} />
      {!tabs ? (
        <Absent what="terminals" error={state.listError} retry={state.reload} />
      ) : tabs.length > 0 ? (
        tabs.map((run) => (
          <div key={run.id} className="terminal-tab" hidden={run !== shown}>
            <LiveTerminal
              terminal={run.id}
              focus={run === shown ? clicks : 0}
              onEnd={({ reason }) => (isShell(run) && reason === "exit" ? state.forget(run.id) : state.keep(run))}
            />
          </div>
        ))
      ) : state.opening ? (
        <Loading what="a terminal" />
      ) : (
        <Empty icon={SquareTerminal} title="No terminal is open">
          <Button onClick={() => state.open()}>Open a terminal</Button>
        </Empty>
      )}
      {asking && <NewTerminalDialog onOpen={state.openWith} onClose={() => setAsking(false)} />}
    </Panel>
  );
}

function isShell(run: Run): boolean {
  return run.name.startsWith("Terminal in ");
}

function title(run: Run, index: number): string {
  return isShell(run) ? `Terminal ${index + 1}` : run.name;
}
