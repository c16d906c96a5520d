import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** Reports external runs to a server, cheaply: it shares the machine with the server and the browser. */
export class Load {
  /** Lines that the server has acknowledged. */
  lines = 0;
  readonly #agent = new Agent({ keepAlive: true, maxSockets: 32 });
  readonly #loops: Promise<void>[] = [];
  #going = true;

  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** Starts a run that prints `rate` coloured lines a second, in `reports` requests a second. */
  async printer(name: string, rate: number, reports: number): Promise<void> {
    const id = await this.#start({ name });
    let line = 0;
    this.#every(1000 / reports, async () => {
      const events = Array.from({ length: rate / reports }, () =>
        output(`\x1b[2m${++line}\x1b[0m \x1b[32mok\x1b[0m GET /orders/${(line * 7919) % 100_000} in ${line % 97} ms\n`),
      );
      await this.#post(`/runs/${id}/events`, events.join("\n"));
      this.lines += events.length;
    });
  }

  async stop(): Promise<void> {
    this.#going = false;
    await Promise.all(this.#loops);
    this.#agent.destroy();
  }

  async #start(spec: object): Promise<string> {
    return JSON.parse(await this.#post("/runs", JSON.stringify({ external: true, format: "text", ...spec }))).id;
  }

  #every(ms: number, work: () => Promise<void>): void {
    const loop = async (): Promise<void> => {
      for (let due = performance.now() + Math.random() * ms; this.#going; due += ms) {
        await sleep(Math.max(0, due - performance.now()));
        await work();
      }
    };
    this.#loops.push(loop());
  }

  #post(path: string, body: string): Promise<string> {
    const options = { method: "POST", agent: this.#agent, headers: { Authorization: `Bearer ${this.token}` } };
    return new Promise((resolve, reject) => {
      request(`${this.url}/api/v1${path}`, options, (response) => {
        let text = "";
        response.on("data", (piece) => {
          text += piece;
        });
        response.on("end", () => ((response.statusCode ?? 0) < 300 ? resolve(text) : reject(new Error(text))));
      })
        .on("error", reject)
        .end(body);
    });
  }
}

function output(text: string): string {
  return JSON.stringify({ type: "output", text });
}
