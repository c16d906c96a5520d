import { ChevronLeft, ChevronRight, History, ListChecks, X } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import type { Run } from "../api/wire.gen";
import { ConnectionBanner } from "../shell/ConnectionBanner";
import { TerminalView } from "../terminal/TerminalView";
import { Button, IconButton } from "../ui/Button";
import { Chip, ScriptedChip } from "../ui/badges";
import { setParams } from "../ui/params";
import { RunRail } from "../ui/RunRail";
import { Dot, Ribbons, useFeedState } from "./FeedStatus";
import { TILE_SCROLLBACK } from "./feed";
import { useFeed } from "./feeds";

const OPEN_SCROLLBACK = 5000;

interface LiveViewProps {
  run: Run;
  onStep: (by: number) => void;
  onReplay: () => void;
  onClose: () => void;
}

/** A run as it goes, drawn from the same terminal as its tile. */
export function LiveView({ run, onStep, onReplay, onClose }: LiveViewProps): ReactNode {
  const feed = useFeed(run, "pop-out");
  const state = useFeedState(run, feed);
  useEffect(() => {
    if (!feed) return;
    feed.model.scrollback = OPEN_SCROLLBACK;
    return () => {
      feed.model.scrollback = TILE_SCROLLBACK;
    };
  }, [feed]);
  return (
    <div className="live-view">
      <div className="dialog-header">
        <Dot pulse={state.pulse} />
        <h2 className="truncate">{run.name}</h2>
        <Chip>{run.kind}</Chip>
        <ScriptedChip run={run} />
        <Button icon={History} className="live-view-replay" onClick={onReplay}>
          Replay
        </Button>
        <Button icon={ListChecks} onClick={() => setParams({ side: "record" })}>
          Record
        </Button>
        <IconButton label="Previous running run" icon={ChevronLeft} onClick={() => onStep(-1)} />
        <IconButton label="Next running run" icon={ChevronRight} onClick={() => onStep(1)} />
        <IconButton label="Close" icon={X} onClick={onClose} />
      </div>
      <div className="live-view-output">
        {feed && <TerminalView model={feed.model} label={`Output of ${run.name}`} />}
        <Ribbons run={run} state={state} />
      </div>
      <aside className="stack" aria-label="About this run">
        <RunRail run={run} />
      </aside>
      <ConnectionBanner />
    </div>
  );
}
