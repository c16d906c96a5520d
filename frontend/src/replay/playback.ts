import { api } from "../api/http";
import type { Frame, Run, Screen } from "../api/wire.gen";
import { TerminalModel } from "../terminal/model";
import { Signal } from "../ui/signal";
import { Feed } from "./feed";
import { exactOffset, lengthOf, MICROSECOND } from "./time";

const TICK_MS = 33;
/** The server's terminal counts as many rows of history, which decide what a resize brings back. */
const SCROLLBACK = 1000;
/** The longest pause that is left when idle time is skipped. */
const IDLE_SECONDS = 2;
/** The clock waits while the emulator has this many bytes to parse. */
const MAX_BACKLOG = 512 * 1024;
/** A live view that is so many pages behind skips to the present. */
const MAX_PAGES_BEHIND = 8;
/** A step back passes over at most so many events that changed nothing. */
const MAX_EMPTY_STEPS = 20;

export interface PlaybackState {
  /** "live" shows output as it comes; "playing" goes by the recorded times. */
  mode: "paused" | "playing" | "live";
  /** In seconds into the run, as is the length. */
  position: number;
  length: number;
  speed: number;
  skipIdle: boolean;
  seeking: boolean;
  error: Error | null;
}

/** Plays one run into a terminal. It owns the clock and the requests; views draw its state. */
export class Playback extends Signal<PlaybackState> {
  readonly model: TerminalModel;
  #feed: Feed | null = null;
  #requests = new AbortController();
  /** The offset of the last event that the terminal has been given. */
  #shown = 0;
  #lastTick = 0;
  /** Where to go once the screen that is on its way has come. A drag asks for one screen at a time. */
  #nextSeek: number | undefined;
  #seekUnderWay = false;

  /** `run` is to be replaced as the run goes on. */
  constructor(public run: Run) {
    const length = lengthOf(run, Date.now());
    super({ mode: "paused", position: 0, length, speed: 1, skipIdle: true, seeking: true, error: null });
    this.model = new TerminalModel({ cols: run.cols, rows: run.rows, tty: true }, SCROLLBACK);
  }

  /** Starts the clock, and returns what stops it. */
  start(): () => void {
    this.#lastTick = performance.now();
    const timer = setInterval(() => this.#tick(), TICK_MS);
    return () => {
      clearInterval(timer);
      this.#requests.abort();
    };
  }

  change(changes: Partial<PlaybackState>): void {
    const state = this.get();
    if (Object.entries(changes).some(([key, value]) => state[key as keyof PlaybackState] !== value)) {
      this.set({ ...state, ...changes });
    }
  }

  toggle(): void {
    const { mode, position, length, error } = this.get();
    this.change({ mode: mode === "paused" ? "playing" : "paused" });
    if (mode !== "paused") return;
    if (this.run.ended_at && position >= length) void this.seek(0);
    else if (error) void this.seek(position);
  }

  async seek(seconds: number): Promise<void> {
    const { mode, length } = this.get();
    const position = Math.max(0, Math.min(seconds, length));
    this.change({ position, mode: mode === "live" ? "playing" : mode });
    if (this.#seekUnderWay) {
      this.#nextSeek = position;
      return;
    }
    this.#seekUnderWay = true;
    for (let at: number | undefined = position; at !== undefined; at = this.#nextSeek) {
      this.#nextSeek = undefined;
      await this.#load(at);
    }
    this.#seekUnderWay = false;
  }

  /** Shows the present of a run that is going, and the last screen of one that has ended. */
  async toEnd(): Promise<void> {
    this.#nextSeek = undefined;
    this.change({ mode: this.run.ended_at ? "paused" : "live", position: this.get().length });
    const screen = await this.#load();
    if (screen?.approximate && this.run.ended_at) await this.#load(this.get().length);
  }

  stepForward(): void {
    this.change({ mode: "paused" });
    const next = this.#feed?.peek();
    if (next) this.change({ position: this.#playUntil(next.offset) });
  }

  async stepBack(): Promise<void> {
    this.change({ mode: "paused" });
    if (this.get().seeking) return;
    const from = await this.#load(this.#shown);
    for (let steps = 0; from && steps < MAX_EMPTY_STEPS && this.#shown > 0; steps++) {
      const screen = await this.#load(this.#shown - MICROSECOND);
      if (!screen) return;
      this.change({ position: this.#shown });
      if (screen.data !== from.data) return;
    }
  }

  /** The screen as plain text. */
  text(): string {
    const { buffer, rows } = this.model.terminal;
    const line = (y: number): string => buffer.active.getLine(buffer.active.baseY + y)?.translateToString(true) ?? "";
    return Array.from({ length: rows }, (_, y) => line(y).trimEnd())
      .join("\n")
      .trimEnd();
  }

  /** Shows the screen at a moment, or a recent one. It returns nothing if that failed, or was overtaken. */
  async #load(at?: number): Promise<Screen | undefined> {
    this.#requests.abort();
    this.#requests = new AbortController();
    const { signal } = this.#requests;
    this.#feed = null;
    this.change({ seeking: true });
    try {
      const screen = await api<Screen>(`/runs/${this.run.id}/screen`, { query: { at: at?.toFixed(6) }, signal });
      if (signal.aborted) return undefined;
      this.model.restore(screen);
      this.#shown = exactOffset(this.run, screen.at);
      this.#feed = new Feed(this.run.id, screen.seq, signal);
      this.change({ seeking: false, error: null });
      return screen;
    } catch (error) {
      if (!signal.aborted) this.change({ seeking: false, mode: "paused", error: error as Error });
      return undefined;
    }
  }

  #tick(): void {
    const now = performance.now();
    const elapsed = Math.min(now - this.#lastTick, 1000) / 1000;
    this.#lastTick = now;
    const length = Math.max(lengthOf(this.run, Date.now()), this.#shown);
    this.change({ length });
    const feed = this.#feed;
    if (!feed) return;
    feed.peek();
    this.change({ error: feed.error });
    const { mode, position, speed } = this.get();
    if (mode === "paused" || this.model.backlog > MAX_BACKLOG) return;
    if (mode === "live" && feed.pagesBehind > MAX_PAGES_BEHIND) void this.toEnd();
    else this.#advance(feed, mode === "live" ? Infinity : position + elapsed * speed);
  }

  #advance(feed: Feed, target: number): void {
    const { length, skipIdle, mode } = this.get();
    const played = this.#playUntil(target);
    const next = feed.peek();
    if (!next && !feed.caughtUp) {
      this.change({ position: mode === "live" ? length : Math.max(played, this.get().position) });
      return;
    }
    const position = skipIdle ? Math.max(target, (next?.offset ?? length) - IDLE_SECONDS) : target;
    if (next || position < length) this.change({ position });
    else this.change({ position: length, mode: feed.ended && this.run.ended_at ? "paused" : "live" });
  }

  /** Plays the frames that have come, up to a moment, and returns the offset of the last. */
  #playUntil(moment: number): number {
    for (let frame = this.#feed?.peek(); frame && frame.offset <= moment; frame = this.#feed?.peek()) {
      this.#show(frame);
      this.#feed?.drop();
    }
    return this.#shown;
  }

  #show({ seq, offset, data, cols, rows }: Frame): void {
    this.model.play([{ run: this.run.id, seq, at: "", type: cols ? "resize" : "output", base64: data, cols, rows }]);
    this.#shown = offset;
  }
}
