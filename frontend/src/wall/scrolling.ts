import { Signal } from "../ui/signal";

/** Scrolling is over once this long has passed without any. */
const SETTLE_MS = 150;

/** Whether the wall is being scrolled. Meanwhile it draws only what comes into sight, and leaves the frames to that. */
export const scrolling: Signal<boolean> = new Signal(false);

let timer: number | undefined;

export function noteScroll(): void {
  scrolling.set(true);
  clearTimeout(timer);
  timer = window.setTimeout(() => scrolling.set(false), SETTLE_MS);
}
