import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Link } from "wouter";
import type { Ending } from "../api/wire.gen";
import { runPagePath } from "../replay/paths";
import { capitalize } from "../ui/format";
import { Notice } from "../ui/states";
import type { Standing } from "./connection";
import { fontLoaded, type LiveScreen, openScreen } from "./screen";
import "./shells.css";

interface LiveTerminalProps {
  /** The id of the terminal's run. */
  terminal: string;
  /** It takes the keyboard each time that this becomes another number above 0. */
  focus?: number;
  onEnd?: (ending: Ending) => void;
}

/** A terminal to type in. It fills its parent, which must have a height. */
export function LiveTerminal({ terminal, focus = 0, onEnd }: LiveTerminalProps): ReactNode {
  const hostRef = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<LiveScreen>();
  const [standing, setStanding] = useState<Standing>({ kind: "connecting" });
  const report = useEffectEvent((next: Standing) => {
    setStanding(next);
    if (next.kind === "ended") onEnd?.(next.ending);
  });

  useEffect(() => {
    const host = hostRef.current;
    if (!host) return;
    let wanted = true;
    let opened: LiveScreen | undefined;
    void fontLoaded(host).then(() => {
      if (!wanted) return;
      opened = openScreen(host, terminal, report);
      setScreen(opened);
    });
    return () => {
      wanted = false;
      opened?.close();
    };
  }, [terminal]);
  useEffect(() => {
    if (focus > 0) screen?.focus();
  }, [screen, focus]);

  return (
    <div className="live-terminal" data-terminal-id={terminal} data-standing={standing.kind} tabIndex={-1}>
      <div ref={hostRef} className="live-terminal-screen" />
      {standing.kind === "reconnecting" && <Notice tone="warn">Reconnecting… The shell goes on meanwhile.</Notice>}
      {standing.kind === "refused" && <Notice tone="bad">{capitalize(standing.why)}.</Notice>}
      {standing.kind === "ended" && (
        <Notice>
          This terminal has ended{standing.ending.detail && `: ${standing.ending.detail}`}.{" "}
          <Link href={runPagePath(terminal)}>Replay it</Link>
        </Notice>
      )}
    </div>
  );
}
