import { useSyncExternalStore } from "react";

const TICK_MS = 1000;

/** The server's time, so that a browser whose own clock is wrong still shows the right ages. */
class Clock {
  /** The server's clock minus this machine's, in milliseconds. */
  skew = 0;
  readonly #listeners = new Set<() => void>();
  #timer: number | undefined;

  readonly now = (): number => Date.now() + this.skew;

  /** The time, to the second: it stays the same throughout a render. */
  readonly second = (): number => Math.floor(this.now() / TICK_MS) * TICK_MS;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    this.#timer ??= window.setInterval(() => {
      for (const tick of this.#listeners) tick();
    }, TICK_MS);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
  };
}

export const clock: Clock = new Clock();

const still = (): (() => void) => () => undefined;

/** The server's time. While `ticking`, the component is drawn again each second. */
export function useNow(ticking = true): number {
  return useSyncExternalStore(ticking ? clock.subscribe : still, clock.second);
}
