import { FileText, Monitor } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { RunDetail } from "../api/wire.gen";
import { TerminalView } from "../terminal/TerminalView";
import { Button } from "../ui/Button";
import { useShortcuts } from "../ui/keys";
import { useParam } from "../ui/params";
import { Controls } from "./Controls";
import { pressKey } from "./keys";
import { Matches } from "./Matches";
import type { Marks } from "./marks";
import type { Playback } from "./playback";
import { Transcript } from "./Transcript";
import { WhyItFailed } from "./WhyItFailed";
import "./player.css";

const arrowKeys: Record<string, string> = { ArrowLeft: "j", ArrowRight: "l" };

interface StageProps {
  run: RunDetail;
  playback: Playback;
  marks: Marks;
  /** Whether the arrow keys seek. */
  arrows: boolean;
}

/** The screen or the transcript, with the player below and the failure above. */
export function Stage({ run, playback, marks, arrows }: StageProps): ReactNode {
  const [reading, setReading] = useState(false);
  const sought = useParam("find");
  const playerRef = useRef<HTMLDivElement>(null);
  const toggleFullScreen = (): void => {
    // A browser that refuses leaves the page as it is.
    (document.fullscreenElement ? document.exitFullscreen() : playerRef.current?.requestFullscreen?.())?.catch(
      () => {},
    );
  };
  const show = (seconds: number): void => {
    setReading(false);
    playback.change({ mode: "paused" });
    void playback.seek(seconds);
  };
  useShortcuts(({ key, target }) => {
    const within = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
    if (within(".run-view dialog") || (key === " " && within("button, summary, .transcript"))) return false;
    if (key === "f") toggleFullScreen();
    return key === "f" || pressKey((arrows && arrowKeys[key]) || key, playback, marks);
  });

  return (
    <div className="stage">
      {run.status === "failed" && <WhyItFailed run={run} onSeek={show} />}
      {sought && <Matches run={run} text={sought} onSeek={show} />}
      <div className="player" ref={playerRef}>
        <div className="row player-views">
          <Button variant="quiet" icon={Monitor} aria-pressed={!reading} onClick={() => setReading(false)}>
            Screen
          </Button>
          <Button variant="quiet" icon={FileText} aria-pressed={reading} onClick={() => setReading(true)}>
            Transcript
          </Button>
          {run.status === "queued" && <span className="muted">Waiting for a runner…</span>}
          {run.ended_at && run.bytes === 0 && <span className="muted">This run printed nothing.</span>}
        </div>
        <div className="player-picture">
          {reading ? (
            <Transcript run={run} onSeek={show} />
          ) : (
            <TerminalView
              model={playback.model}
              label={`Screen of ${run.name}`}
              resumeLabel={run.ended_at ? "Back to the screen" : "Back to live"}
            />
          )}
        </div>
        {!reading && <Controls playback={playback} marks={marks} onFullScreen={toggleFullScreen} />}
      </div>
    </div>
  );
}
