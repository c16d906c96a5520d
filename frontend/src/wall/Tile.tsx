import { memo, type ReactNode, useRef } from "react";
import type { Run } from "../api/wire.gen";
import { Elapsed } from "../live/Elapsed";
import { Chip, Cost, ScriptedChip, ShortId } from "../ui/badges";
import { formatPlural } from "../ui/format";
import { Dot, type Pulse, Ribbons, useFeedState } from "./FeedStatus";
import { useFeed } from "./feeds";
import { Tail } from "./Tail";
import { useSeen } from "./useSeen";

const excuses: Partial<Record<Pulse, string>> = { queued: "Queued for a runner", waiting: "Waiting for a live slot" };

/** One run on the wall. The grid handles its clicks and keys. */
export const Tile = memo(function Tile({ run }: { run: Run }): ReactNode {
  const ref = useRef<HTMLElement>(null);
  const seen = useSeen(ref);
  const feed = useFeed(run, "tile", seen);
  const state = useFeedState(run, feed);
  return (
    <article
      ref={ref}
      className="tile"
      data-run-id={run.id}
      data-state={state.pulse}
      aria-label={run.name}
      tabIndex={0}
    >
      <div className="tile-bar">
        <Dot pulse={state.pulse} />
        <h2 className="truncate" title={run.name}>
          {run.name}
        </h2>{" "}
        <span className="visually-hidden">{run.status} </span>
        <ScriptedChip run={run} />{" "}
        <span className="tile-cost">
          <Cost run={run} />
        </span>{" "}
      </div>
      <div className="tile-output">
        {feed && <Tail model={feed.model} />}
        {feed && excuses[state.pulse] && <p className="tile-excuse">{excuses[state.pulse]}</p>}
      </div>
      <Ribbons run={run} state={state} />
      <div className="tile-bar tile-facts">
        <ShortId id={run.id} /> <Chip>{run.kind}</Chip> <span title="Sandbox class">{run.class}</span>{" "}
        <span className="tile-progress">
          {formatPlural(run.turns, "turn")} ·{" "}
          <span title="Time since dispatch">
            <Elapsed run={run} seen={seen} />
          </span>
        </span>
      </div>
    </article>
  );
});
