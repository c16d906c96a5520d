import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Each second is cut into this many turns, and each run reports in one of them, on that turn's connection. */
const TURNS = 20;

/**
 * Makes external runs print `rate` coloured lines a second, in one request of so many `events`. It shares the machine
 * with the server and the browser, so it writes HTTP by hand and sends a turn's requests together.
 */
export class Load {
  #acknowledged = 0;
  #going = true;
  readonly #loops: Promise<void>[];

  constructor(
    private readonly server: { url: string; token: string },
    runs: readonly string[],
    private readonly rate: number,
    private readonly events: number,
  ) {
    this.#loops = Array.from({ length: TURNS }, (_, turn) =>
      this.#report(
        runs.filter((_, index) => index % TURNS === turn),
        performance.now() + (1000 * turn) / TURNS,
      ),
    );
  }

  /** Lines that the server has acknowledged. */
  get lines(): number {
    return this.#acknowledged * this.rate;
  }

  async stop(): Promise<void> {
    this.#going = false;
    await Promise.all(this.#loops);
  }

  async #report(runs: readonly string[], due: number): Promise<void> {
    const socket = await this.#connect();
    const each = this.rate / this.events;
    for (let line = 1; this.#going; line += this.rate, due += 1000) {
      await sleep(Math.max(0, due - performance.now()));
      const body = Array.from({ length: this.events }, (_, index) => output(line + index * each, each)).join("\n");
      const rest = `Host: bench\r\nAuthorization: Bearer ${this.server.token}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
      socket.write(runs.map((id) => `POST /api/v1/runs/${id}/events HTTP/1.1\r\n${rest}`).join(""));
    }
    await once(socket.end(), "close");
  }

  async #connect(): Promise<Socket> {
    const { hostname, port } = new URL(this.server.url);
    const socket = connect(Number(port), hostname).setEncoding("latin1");
    socket.on("data", (answers: string) => {
      this.#acknowledged += answers.split("HTTP/1.1 200").length - 1;
    });
    await once(socket, "connect");
    return socket;
  }
}

function output(first: number, lines: number): string {
  let text = "";
  for (let line = first; line < first + lines; line++) {
    text += `\x1b[2m${line}\x1b[0m \x1b[32mok\x1b[0m GET /orders/${(line * 7919) % 100_000} in ${line % 97} ms\n`;
  }
  return JSON.stringify({ type: "output", text });
}
