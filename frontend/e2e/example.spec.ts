import { readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "./support";

test("the TypeScript example follows a run with the browser's EventSource, through a restart", async ({
  page,
  server,
}) => {
  const source = readFileSync(new URL("../../docs/examples/run.ts", import.meta.url), "utf8");
  const script = ts.transpile(source, { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ESNext });
  const command = ["sh", "-c", "for i in $(seq 20); do echo $i é; sleep 0.1; done; exit 3"];
  const body = `<meta charset="utf-8"><pre></pre><script type="module">${script}
    const pre = document.querySelector("pre");
    await run([], () => {}).catch((error) => { document.title = error.message; });
    const end = await run(${JSON.stringify(command)}, (text) => pre.append(text));
    pre.append(end.status + " " + end.exit_code);
  </script>`;
  await page.route("/example", (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto("/example");
  await expect(page.locator("pre")).toContainText("1 é");
  await expect(page).toHaveTitle(/command/);

  await server.stop();
  await server.start();

  await expect(page.locator("pre")).toContainText("failed 3", { timeout: 60_000 });
  const lines = Array.from({ length: 20 }, (_, i) => `${i + 1} é\n`);
  expect(await page.locator("pre").textContent()).toBe(`${lines.join("")}failed 3`);
});
