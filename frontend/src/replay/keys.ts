import { countUpTo, type Marks } from "./marks";
import type { Playback } from "./playback";
import { MICROSECOND } from "./time";

export const SEEK_SECONDS = 5;
export const speeds = [0.25, 0.5, 1, 2, 4, 8, 16, 64];

/** While it plays, "[" passes over a mark that is so few seconds behind, or it could never get past that one. */
const GRACE_SECONDS = 0.5;

export const keyHelp: Record<string, string> = {
  Space: "Play or pause",
  "j l": `Back or on by ${SEEK_SECONDS} seconds`,
  ", .": "Step back or on",
  "[ ]": "The mark before or after",
  "0 … 9": "Jump by tenths",
  "- +": "Slower or faster",
  i: "Skip idle time, or keep it",
  f: "Full screen",
};

/** Carries out the player's key, and says whether it is one. */
export function pressKey(key: string, playback: Playback, { moments }: Marks): boolean {
  const { mode, position, length, speed, skipIdle } = playback.get();
  const before = position - (mode === "paused" ? MICROSECOND / 2 : GRACE_SECONDS * speed);
  const changeSpeed = (step: number): void => playback.change({ speed: speeds[speeds.indexOf(speed) + step] ?? speed });
  const actions: Record<string, () => unknown> = {
    " ": () => playback.toggle(),
    j: () => playback.seek(position - SEEK_SECONDS),
    l: () => playback.seek(position + SEEK_SECONDS),
    ",": () => playback.stepBack(),
    ".": () => playback.stepForward(),
    "[": () => playback.seek(moments[countUpTo(moments, before) - 1]?.offset ?? 0),
    "]": () => playback.seek(moments[countUpTo(moments, position)]?.offset ?? length),
    "-": () => changeSpeed(-1),
    "+": () => changeSpeed(1),
    "=": () => changeSpeed(1),
    i: () => playback.change({ skipIdle: !skipIdle }),
  };
  const action = /^\d$/.test(key) ? () => playback.seek((length * Number(key)) / 10) : actions[key];
  action?.();
  return action !== undefined;
}
