import { api, isTemporary, retryPause } from "../api/http";
import type { Frame, FramePage } from "../api/wire.gen";

/** The next page is fetched when fewer frames, and fewer bytes, than these are left. */
const LOW_FRAMES = 500;
const LOW_BYTES = 256 * 1024;
const MAX_RETRY_MS = 8000;
/** A live run is asked no more often than this, however much it prints. */
const LIVE_PAUSE_MS = 50;

/** A run's frames from a cursor on, fetched a little ahead of their use. */
export class Feed {
  /** Whether the server has no more for now. */
  caughtUp = false;
  /** Whether it never will have. */
  ended = false;
  /** How many pages in a row had more behind them. */
  pagesBehind = 0;
  /** Why the last fetch failed. If that may pass, it is tried again. */
  error: Error | null = null;
  #frames: Frame[] = [];
  #bytes = 0;
  #busy = false;
  #failures = 0;

  constructor(
    private readonly runId: string,
    private after: number,
    private readonly signal: AbortSignal,
  ) {}

  /** The next frame, if it has come. */
  peek(): Frame | undefined {
    if (!this.#busy && !this.ended && this.#frames.length < LOW_FRAMES && this.#bytes < LOW_BYTES) void this.#fetch();
    return this.#frames[0];
  }

  drop(): void {
    this.#bytes -= this.#frames.shift()?.data?.length ?? 0;
  }

  async #fetch(): Promise<void> {
    this.#busy = true;
    let pause = 0;
    try {
      const query = { after: this.after, wait: this.caughtUp && !this.error ? 1 : undefined };
      const page = await api<FramePage>(`/runs/${this.runId}/frames`, { query, signal: this.signal });
      for (const frame of page.frames) {
        this.#frames.push(frame);
        this.#bytes += frame.data?.length ?? 0;
      }
      this.after = page.next;
      this.caughtUp = !page.more;
      this.ended = page.ended;
      this.pagesBehind = page.more ? this.pagesBehind + 1 : 0;
      this.error = null;
      this.#failures = 0;
      if (this.caughtUp) pause = LIVE_PAUSE_MS;
    } catch (error) {
      this.error = error as Error;
      if (!isTemporary(error)) return;
      pause = retryPause(this.#failures++, 250, MAX_RETRY_MS);
    }
    setTimeout(() => {
      this.#busy = false;
    }, pause);
  }
}
