import { useEffect, useEffectEvent, useRef, useState } from "react";
import { toLink } from "../api/runs";
import type { Run } from "../api/wire.gen";
import { Playback } from "./playback";

/** The address changes no more often than this. */
const SETTLE_MS = 250;

/** The moment that a link to the present view should name: none for a run's end, or its live edge. */
function linkedOffset(playback: Playback): number | undefined {
  const { mode, position, length } = playback.get();
  return mode === "live" || (playback.run.ended_at && position >= length) ? undefined : toLink(position);
}

/** Plays a run from `offset`, follows changes of that, and reports where the person leaves the position. */
export function usePlayback(run: Run, offset?: number, onOffset?: (seconds: number | undefined) => void): Playback {
  const [playback] = useState(() => new Playback(run));
  const linked = useRef<number | undefined>(Number.NaN);
  useEffect(() => {
    playback.run = run;
  }, [playback, run]);

  useEffect(() => {
    const stop = playback.start();
    return () => {
      stop();
      linked.current = Number.NaN;
    };
  }, [playback]);

  useEffect(() => {
    if (offset === linked.current) return;
    linked.current = offset;
    playback.change({ mode: "paused" });
    void (offset === undefined ? playback.toEnd() : playback.seek(offset));
  }, [playback, offset]);

  const report = useEffectEvent(() => {
    const seconds = linkedOffset(playback);
    if (playback.get().mode === "playing" || seconds === linked.current || !onOffset) return;
    linked.current = seconds;
    onOffset(seconds);
  });
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const unsubscribe = playback.subscribe(() => {
      timer ??= setTimeout(() => {
        timer = undefined;
        report();
      }, SETTLE_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [playback]);
  return playback;
}
