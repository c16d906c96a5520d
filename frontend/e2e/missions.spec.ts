import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

const program = join(import.meta.dirname, "../../bin/runwall");

/** The owner of a new tenant, whose page is signed in. */
interface Owner {
  runwall(args: string[], input?: string): string;
  open(path: string): Promise<unknown>;
  signInAs(role: string): Promise<unknown>;
}

const test = base.extend<{ owner: Owner }, { data: string }>({
  data: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const data = mkdtempSync(join(tmpdir(), "runwall-missions-"));
      const server = spawn(program, ["serve", "--data", data, "--listen", "127.0.0.1:0"], { stdio: "ignore" });
      await expect.poll(() => existsSync(join(data, "url")), { timeout: 60_000 }).toBe(true);
      await use(data);
      server.kill();
      await once(server, "exit");
      execFileSync(program, ["cleanup", "--data", data]);
      rmSync(data, { recursive: true });
    },
    { scope: "worker" },
  ],
  owner: async ({ data, page }, use) => {
    const read = (name: string): string => readFileSync(join(data, name), "utf8").trim();
    const env = { ...process.env, RUNWALL_URL: read("url"), RUNWALL_TOKEN: read("owner.token") };
    const runwall = (args: string[], input = ""): string =>
      execFileSync(program, args, { env, input, encoding: "utf8" }).trim();
    env.RUNWALL_TOKEN = runwall(["tenant", "create", `team-${randomUUID()}`]);
    await page.goto(runwall(["open", "--print"]));
    await use({
      runwall,
      open: (path) => page.goto(`${env.RUNWALL_URL}/dashboard${path}`),
      signInAs: (role) => page.goto(runwall(["user", "add", role, "--role", role])),
    });
  },
});

const WORKER = `name: worker
code_execution: true
command: [sh, -c, "runwall-guest tool --name '<b>lint</b>' -- true; runwall-guest tool --name serve -- sleep 600"]`;

const MISSION = `name: triage
steps:
  - name: scan
    format: claude
    command: [echo, '{"type":"result","subtype":"success","is_error":false,"num_turns":1,"total_cost_usd":1.25,"result":"ok"}']
  - {name: flaky, retries: 1, command: [sh, -c, "sleep 0.3; exit 3"]}
  - {name: fix, needs: [scan], agent: worker}
  - {name: ship, needs: [fix], command: ["true"]}`;

function startMission(owner: Owner): string {
  owner.runwall(["agent", "save", "-"], WORKER);
  return owner.runwall(["mission", "start", "-"], MISSION);
}

function liveLink(within: Page | Locator): Locator {
  return within.getByRole("link", { name: "Live sandbox" });
}

function button(page: Page, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

async function expectAccessible(page: Page, name: string): Promise<void> {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
    await page.screenshot({ path: test.info().outputPath(`${name}-${colorScheme}.png`), fullPage: true });
  }
}

test("a mission's page shows its tree and cost, and stops it", async ({ owner, page }) => {
  await owner.open("/missions");
  await expect(page.getByText("No missions yet")).toBeVisible();
  await expectAccessible(page, "empty");
  startMission(owner);
  await page.getByRole("link", { name: "triage" }).click();

  const fix = page.locator("[data-step=fix]");
  await expect(fix.locator("[data-depth='2'] a")).toHaveText(["<b>lint</b>", "serve"]);
  await expect(fix.getByRole("img", { name: /^Ran for/ })).toHaveCount(3);
  await expect(page.locator("[data-step=flaky]")).toContainText(/exit 3.*Attempt 1.*Attempt 2/);
  await expect(page.locator(".mission-totals")).toContainText("$1.25");
  await expect(liveLink(page)).toBeVisible();
  await expectAccessible(page, "mission");

  await button(page, "Stop").click();
  await button(page, "Stop mission").click();
  await expect(fix.getByText("Stopped", { exact: true })).toHaveCount(3);
  await expect(page.locator("[data-step=ship]")).toContainText("Skipped");
  await expect(liveLink(page).or(button(page, "Stop"))).toHaveCount(0);

  await owner.open("/missions/00000000");
  await expect(page.getByText("Mission not found")).toBeVisible();
});

for (const [path, row] of [
  ["/missions", /triage/],
  ["/agents", /worker/],
] as const) {
  test(`${path} links to the live sandbox exactly while a run is in flight`, async ({ owner, page }) => {
    await owner.open(path);
    await expect(page.getByText(/No missions yet|runwall run --agent/)).toBeVisible();
    await expect(liveLink(page)).toHaveCount(0);

    const mission = startMission(owner);
    const runs = (): { id: string }[] => JSON.parse(owner.runwall(["ls", "--agent", "worker", "--json"]));
    await expect.poll(runs).toHaveLength(1);
    const link = liveLink(page.getByRole("row", { name: row }));
    await expect(link).toHaveAttribute("href", `/dashboard/sandboxes?run=${runs()[0]?.id}`);
    await expect(liveLink(page)).toHaveCount(1);
    await expectAccessible(page, "list");

    owner.runwall(["mission", "stop", mission]);
    await expect(liveLink(page)).toHaveCount(0);
  });
}

test("an agent's settings change only what was edited, and a ready agent can be reset", async ({ owner, page }) => {
  const claude = (): object => JSON.parse(owner.runwall(["agent", "show", "claude", "--json"]));
  const shipped = claude();
  await owner.open("/agents/claude");
  await page.getByLabel("Code execution").check();
  await page.getByLabel("Memory").fill("lots");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("is not a size");
  await expectAccessible(page, "agent");

  await page.getByLabel("Memory").fill("4GiB");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /^claude changed/ })).toContainText("On");
  expect(claude()).toEqual({ ...shipped, saved: true, code_execution: true, memory: 4 * 2 ** 30 });

  await page.getByRole("link", { name: "claude", exact: true }).click();
  await button(page, "Reset").click();
  await page.getByRole("dialog").getByRole("button", { name: "Reset" }).click();
  await expect(page.getByRole("row", { name: /^claude ready/ })).toBeVisible();
  expect(claude()).toEqual(shipped);
});

test("a tool that is made on its page runs, and can be removed", async ({ owner, page }) => {
  await owner.open("/tools");
  await page.getByRole("link", { name: "New tool" }).click();
  await page.getByLabel("Name").fill("greet");
  await page.getByLabel("Command").fill("printf 'hello, %s' {who}");
  await button(page, "Add argument").click();
  await page.getByRole("group", { name: "Argument 1" }).getByLabel("Name").fill("who");
  await expectAccessible(page, "tool");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /greet/ })).toContainText("printf 'hello, %s' {who}");
  await expectAccessible(page, "tools");
  expect(owner.runwall(["run", "--tool", "greet", "--arg", "who=a b"])).toBe("hello, a b");

  await page.getByRole("link", { name: "greet" }).click();
  await button(page, "Remove").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(page.getByText("No saved tools yet")).toBeVisible();
});

test("a viewer is offered no change", async ({ owner, page }) => {
  const mission = startMission(owner);
  await owner.signInAs("viewer");
  await owner.open(`/missions/${mission}`);
  await expect(liveLink(page)).toBeVisible();
  await expect(button(page, "Stop")).toHaveCount(0);
  await owner.open("/agents/worker");
  await expect(page.getByLabel("Code execution")).toBeDisabled();
  await expect(button(page, "Save")).toHaveCount(0);
  await owner.open("/tools");
  await expect(page.getByText("No saved tools yet")).toBeVisible();
  await expect(page.getByRole("link", { name: "New tool" })).toHaveCount(0);
  owner.runwall(["mission", "stop", mission]);
});
