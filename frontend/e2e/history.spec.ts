import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";

const program = resolve("../bin/runwall");
let data: string;
let server: ChildProcess;

function runwall(args: string[], input = ""): string {
  return execFileSync(program, args, { input, encoding: "utf8", stdio: "pipe", env: { RUNWALL_DATA: data } }).trim();
}

test.beforeAll(async () => {
  data = mkdtempSync(join(tmpdir(), "runwall-"));
  server = spawn(program, ["serve", "--data", data, "--listen", "127.0.0.1:0"], { stdio: "ignore" });
  await expect(() => runwall(["ls"])).toPass();
});

test.afterAll(async () => {
  server.kill();
  await once(server, "exit");
  runwall(["cleanup", "--data", data]);
  rmSync(data, { recursive: true });
});

async function visit(page: Page, path: string): Promise<void> {
  await page.goto(`${runwall(["open", "--print"])}&next=${encodeURIComponent(`/dashboard${path}`)}`);
}

async function expectAccessible(page: Page, name: string): Promise<void> {
  await page.screenshot({ path: test.info().outputPath(`${name}.png`) });
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
}

function reportAgent(model: string, cost: number): void {
  const lines = [
    { type: "system", subtype: "init", session_id: model, model },
    { type: "result", subtype: "success", is_error: false, num_turns: 1, total_cost_usd: cost },
  ];
  runwall(["pipe", "--name", model, "--format", "claude"], lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

// Each test builds on the runs of those before it.
test.describe.configure({ mode: "serial" });

test("an empty tenant is offered the next step", async ({ page }) => {
  for (const [path, title] of Object.entries({
    search: "Find the moment",
    activity: "Nothing has run yet",
    spend: "No runs in this period",
  })) {
    await visit(page, `/${path}`);
    await expect(page.getByRole("heading", { name: title })).toBeVisible();
    await expectAccessible(page, `empty-${path}`);
  }
});

test("a hit shows its line as text, and links to its moment", async ({ page }) => {
  const cast = join(data, "night.cast");
  const events = [
    { version: 2, width: 80, height: 24 },
    [1, "o", "🙂 <b>db</b>: \u001b[31mconnection re"],
    [72.0004, "o", "fused\u001b[0m\r\n"],
  ];
  writeFileSync(cast, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  const id = runwall(["import", cast]);
  await expect.poll(() => runwall(["search", "refused", "--json"])).toContain(id);

  await visit(page, "/search");
  await page.getByLabel("Text to find").fill("Connection REFUSED");
  const hit = page.getByRole("link", { name: "1:12 🙂 <b>db</b>: connection refused" });
  await expect(hit.locator("mark")).toHaveText("connection refused");
  await expect(hit).toHaveAttribute("href", `/dashboard/sandboxes?run=${id}&t=72.001`);
  await page.keyboard.press("ArrowDown");
  await expect(hit).toBeFocused();
  await expectAccessible(page, "search");

  await page.getByLabel("Status").selectOption("failed");
  await expect(page.getByRole("heading", { name: "No match" })).toBeVisible();
});

test("activity keeps its filters in the address, and sets retention", async ({ page }) => {
  reportAgent("large", 2.5);
  reportAgent("=small", 0.75);
  await visit(page, "/activity");
  await expect(page.locator("tbody tr")).toHaveCount(3);
  await expectAccessible(page, "activity");
  await page.getByLabel("Kind").selectOption("terminal");
  await expect(page).toHaveURL(/kind=terminal/);
  await page.reload();
  await expect(page.locator("tbody tr")).toHaveText([/terminal.*Completed/]);

  await page.getByRole("button", { name: "Kept for 30 days" }).click();
  await page.getByLabel("Days to keep").fill("7");
  await page.getByRole("button", { name: "Save and remove older runs" }).click();
  await expect(page.getByRole("button", { name: "Kept for 7 days" })).toBeVisible();
  expect(runwall(["retention"])).toBe("7 days");
});

test("spend adds up, counts unknown costs, and exports", async ({ page }) => {
  await expect.poll(() => runwall(["spend"])).toContain("$3.25");
  await visit(page, "/spend?by=model");
  await expect(page.getByRole("button", { name: "Cost $3.25 1 run of unknown cost left out" })).toBeVisible();
  await expect(page.getByRole("list", { name: "Legend" }).getByRole("listitem")).toHaveText([
    "large $2.50",
    "=small $0.75",
  ]);
  await expectAccessible(page, "spend");

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain(",'=small,1,0,0,0.75,");
});
