import type { Terminal } from "@xterm/headless";
import type { Event, Screen } from "../api/wire.gen";
import { display, fromBase64 } from "./display";
import { createEmulator } from "./emulator";

interface Shape {
  cols: number;
  rows: number;
  /** Whether the run wrote to a terminal of its own. */
  tty: boolean;
}

/** One run's terminal: events in, cells out. Any number of views may draw it. Parsing happens a moment after the call. */
export class TerminalModel {
  /** Goes up whenever lines that have scrolled off may have changed, so that views draw them afresh. */
  generation = 0;
  /** Bytes that were handed in and are not parsed yet. */
  backlog = 0;
  readonly tty: boolean;
  #terminal: Terminal;
  #scrollback: number;
  #written = false;
  readonly #listeners = new Set<() => void>();
  readonly #waiting = new Set<() => void>();

  /** A Run will do as the shape. */
  constructor(shape: Shape, scrollback = 2000) {
    this.tty = shape.tty;
    this.#scrollback = scrollback;
    this.#terminal = this.#open(shape.cols, shape.rows);
  }

  /** The emulator, for reading. A restore may replace it. */
  get terminal(): Terminal {
    return this.#terminal;
  }

  set scrollback(lines: number) {
    this.#scrollback = lines;
    this.#terminal.options.scrollback = lines;
    this.#changed(true);
  }

  /** Starts again from a screen, dropping all that came before, parsed or not. */
  restore(screen: Pick<Screen, "cols" | "rows" | "data">): void {
    const [cols, rows] = [screen.cols || this.#terminal.cols, screen.rows || this.#terminal.rows];
    if (this.#written || cols !== this.#terminal.cols || rows !== this.#terminal.rows) {
      this.dispose();
      this.#terminal = this.#open(cols, rows);
    }
    this.generation++;
    this.#write(fromBase64(screen.data ?? ""));
  }

  play(events: readonly Event[]): void {
    for (const event of events) {
      const { cols, rows } = event;
      if (event.type === "resize" && cols && rows) {
        this.#write(new Uint8Array(), () => this.#terminal.resize(cols, rows));
        continue;
      }
      const bytes = display(event, this.tty);
      if (bytes.length > 0) this.#write(bytes);
    }
  }

  /** Resolves when all that was handed in so far has been parsed, or dropped. */
  settled(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.add(resolve);
      this.#write(new Uint8Array(), () => this.#waiting.delete(resolve) && resolve());
    });
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  dispose(): void {
    this.#terminal.dispose();
    this.backlog = 0;
    for (const resolve of this.#waiting) resolve();
    this.#waiting.clear();
  }

  #open(cols: number, rows: number): Terminal {
    const terminal = createEmulator(cols, rows, this.#scrollback);
    terminal.onWriteParsed(() => this.#changed(false));
    terminal.onResize(() => this.#changed(true));
    terminal.parser.registerEscHandler({ final: "c" }, () => {
      this.generation++; // a full reset
      return false;
    });
    return terminal;
  }

  #write(bytes: Uint8Array, then?: () => void): void {
    const terminal = this.#terminal;
    this.#written = true;
    this.backlog += bytes.length;
    terminal.write(bytes, () => {
      if (terminal !== this.#terminal) return;
      this.backlog -= bytes.length;
      then?.();
    });
  }

  #changed(history: boolean): void {
    if (history) this.generation++;
    for (const listener of this.#listeners) listener();
  }
}
