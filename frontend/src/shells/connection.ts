import type { Terminal } from "@xterm/xterm";
import { ApiError, api, apiUrl, isTemporary, retryPause, statusOf } from "../api/http";
import { recheckSignIn } from "../api/queries";
import type { Ending, Run, Screen, TerminalInput, TerminalOutput } from "../api/wire.gen";
import { socketUrl } from "../inside/paths";
import { fromBase64 } from "../terminal/display";

export type Standing =
  | { kind: "connecting" | "live" | "reconnecting" }
  | { kind: "ended"; ending: Ending }
  | { kind: "refused"; why: string };

/** A terminal that has shown less than this is played from its start, which brings its scrollback back. */
const REPLAYED_BYTES = 2 * 1024 * 1024;
/** With this much output waiting to be drawn, the rest is skipped for the latest screen. */
const MAX_BACKLOG = 4 * 1024 * 1024;
/** The most messages of input that wait for a connection. */
const MAX_UNSENT = 1000;
/** A paste is sent in pieces of so many characters, which stay below the server's limit for a message. */
const PIECES = /[\s\S]{1,16384}/gu;
const MAX_RETRY_MS = 3000;
const UPGRADE_REQUIRED = 426;

/** Joins an emulator to a terminal in a workspace, and keeps it joined. Its size follows the terminal's log. */
export class Connection {
  readonly #closed = new AbortController();
  #socket: WebSocket | undefined;
  /** The last event that the emulator has, if it has any. */
  #after: number | undefined;
  #unsent: TerminalInput[] = [];
  #size: TerminalInput | undefined;
  #backlog = 0;
  #failures = 0;
  /** Whether the emulator is in the midst of old output, whose queries must go unanswered. */
  #replaying = false;

  constructor(
    private readonly id: string,
    private readonly emulator: Terminal,
    private readonly report: (standing: Standing) => void,
  ) {
    emulator.onData((text) => {
      if (this.#replaying && text.startsWith("\x1b")) return;
      for (const [piece] of text.matchAll(PIECES)) this.#send({ text: piece });
    });
    emulator.onBinary((bytes) => this.#send({ base64: btoa(bytes) }));
    void this.#connect();
  }

  /** Asks for a size, now and on each new connection. */
  resize(cols: number, rows: number): void {
    const same = (size: TerminalInput | undefined): boolean => size?.cols === cols && size.rows === rows;
    if (same(this.#size) && same(this.emulator)) return;
    this.#size = { cols, rows };
    if (this.#socket?.readyState === WebSocket.OPEN) this.#send(this.#size);
  }

  close(): void {
    this.#closed.abort();
    this.#hangUp();
  }

  #hangUp(): void {
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #send(input: TerminalInput): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(input));
    else if (this.#unsent.length < MAX_UNSENT) this.#unsent.push(input);
  }

  async #connect(): Promise<void> {
    const { signal } = this.#closed;
    const route = `/runs/${encodeURIComponent(this.id)}`;
    try {
      // A browser is not told why a socket was refused, so the route is asked plainly.
      if (this.#failures > 0) await api(`${route}/terminal`, { signal }).catch(unlessOnlyTheSocketIsMissing);
      this.#after ??= await this.#restore(route);
    } catch (error) {
      if (!signal.aborted) this.#failed(error as Error);
      return;
    }
    if (signal.aborted) return;
    const socket = new WebSocket(socketUrl(apiUrl(`${route}/terminal`, { after: this.#after })));
    this.#socket = socket;
    socket.onopen = () => {
      this.#failures = 0;
      this.report({ kind: "live" });
      if (this.#size) this.#send(this.#size);
      for (const input of this.#unsent.splice(0)) this.#send(input);
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => this.#take(JSON.parse(data) as TerminalOutput);
    socket.onclose = () => this.#failed(new ApiError(0, "The connection broke."));
  }

  /** Returns the cursor to go on from. */
  async #restore(route: string): Promise<number> {
    const { signal } = this.#closed;
    if ((await api<Run>(route, { signal })).bytes < REPLAYED_BYTES) return 0;
    const screen = await api<Screen>(`${route}/screen`, { signal });
    this.emulator.write("\x18\x1bc"); // ends a sequence that was cut short, and resets
    this.#draw({ ...screen, past: true });
    return screen.seq;
  }

  #take(output: TerminalOutput): void {
    this.#after = output.seq ?? this.#after;
    this.#draw(output);
    if (!output.problem && !output.ending && this.#backlog < MAX_BACKLOG) return;
    this.#hangUp();
    if (output.problem) this.#failed(new ApiError(output.problem.status, output.problem.detail));
    else if (output.ending) this.report({ kind: "ended", ending: output.ending });
    else {
      this.#after = undefined;
      this.emulator.write("", () => void this.#connect());
    }
  }

  #draw({ data, cols, rows, past = false }: TerminalOutput): void {
    const bytes = fromBase64(data ?? "");
    this.#backlog += bytes.length;
    this.emulator.write("", () => {
      this.#replaying = past;
      if (cols && rows) this.emulator.resize(cols, rows);
    });
    this.emulator.write(bytes, () => {
      this.#replaying = false;
      this.#backlog -= bytes.length;
    });
  }

  #failed(error: Error): void {
    if (statusOf(error) === 401) recheckSignIn();
    if (!isTemporary(error)) {
      this.report({ kind: "refused", why: error.message });
      return;
    }
    this.report({ kind: "reconnecting" });
    setTimeout(() => void this.#connect(), retryPause(this.#failures++, 200, MAX_RETRY_MS));
  }
}

function unlessOnlyTheSocketIsMissing(error: Error): void {
  if (statusOf(error) !== UPGRADE_REQUIRED) throw error;
}
