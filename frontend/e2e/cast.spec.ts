import { join } from "node:path";
import { expect, test } from "./support";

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

test("an exported cast plays in asciinema's player", async ({ page, tenant }): Promise<void> => {
  const cast = tenant.runwall(["export", tenant.runwall(["pipe"], agentOutput), "--format", "cast"]);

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
