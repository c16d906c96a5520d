import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@playwright/test";

const program = join(import.meta.dirname, "../../bin/runwall");
const bundle = join(import.meta.dirname, "../node_modules/asciinema-player/dist/bundle");

const agentOutput = `a \u001b[32mgreen\u001b[0m banner
{"type":"thread.started","thread_id":"t"}
{"type":"item.completed","item":{"id":"item_0","type":"command_execution","command":"make","aggregated_output":"built","exit_code":0}}
{"type":"item.completed","item":{"id":"item_1","type":"agent_message","text":"All is well."}}
{"type":"turn.completed"}
`;

interface Player {
  addEventListener(name: "ended", listener: () => void): void;
}

/** The global that the player's bundle defines. */
declare const AsciinemaPlayer: {
  create(source: { data: string }, element: HTMLElement, options: { autoPlay: boolean }): Player;
};

/** Reports output to a server of its own, and returns the run's export. */
async function exportedCast(output: string): Promise<string> {
  const data = mkdtempSync(join(tmpdir(), "runwall-cast-"));
  const server = spawn(program, ["serve", "--data", data, "--listen", "127.0.0.1:0"]);
  const exited = once(server, "exit");
  try {
    let printed = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (chunk: Buffer): void => {
        printed += chunk.toString();
      });
    }
    await expect.poll((): string => printed, { timeout: 60_000 }).toContain("Sign in");
    const env = {
      ...process.env,
      RUNWALL_URL: /http:\/\/[\d.:]+/.exec(printed)?.[0],
      RUNWALL_TOKEN: readFileSync(join(data, "owner.token"), "utf8").trim(),
    };
    const id = execFileSync(program, ["pipe"], { env, input: output, encoding: "utf8" }).trim();
    return execFileSync(program, ["export", id, "--format", "cast"], { env, encoding: "utf8" });
  } finally {
    server.kill();
    await exited;
    execFileSync(program, ["cleanup", "--data", data]);
    rmSync(data, { recursive: true });
  }
}

test("an exported cast plays in asciinema's player", async ({ page }): Promise<void> => {
  test.setTimeout(120_000);
  const cast = await exportedCast(agentOutput);

  await page.addStyleTag({ path: join(bundle, "asciinema-player.css") });
  await page.addScriptTag({ path: join(bundle, "asciinema-player.min.js") });
  await page.evaluate(
    (data: string): Promise<void> =>
      new Promise((ended): void => {
        AsciinemaPlayer.create({ data }, document.body, { autoPlay: true }).addEventListener("ended", ended);
      }),
    cast,
  );

  await expect(page.locator(".ap-line")).toContainText(["a green banner", "shell make", "built", "All is well."]);
  await expect(page.locator("body")).not.toContainText("thread.started");
});
