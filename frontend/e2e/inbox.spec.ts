import { button, expect, expectAccessible, test } from "./support";

test("a tool that its form holds for approval, and a question, wait in the Inbox", async ({ tenant, page }) => {
  const script = `runwall-guest tool -- echo '<b>ran</b>' & runwall-guest ask --option Staging 'Which database?'; wait`;
  const agent = { name: "careful", code_execution: true, command: ["sh", "-c", script] };
  tenant.runwall(["agent", "save", "-"], JSON.stringify(agent));
  await page.goto("/dashboard/agents/careful");
  await page.getByLabel("Shell", { exact: true }).selectOption("approve");
  await page.getByLabel("Budget").fill("2.5");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /careful/ })).toBeVisible();

  const run = tenant.runwall(["run", "--detach", "--agent", "careful"]);
  const entry = page.getByRole("navigation").getByRole("link", { name: /^Inbox/ });
  await expect(entry).toHaveText("Inbox 2");
  await entry.click();
  const call = page.getByRole("region", { name: "careful wants to call shell" });
  await expect(call).toContainText("echo '<b>ran</b>'");
  await expectAccessible(page);

  await button(call, "Approve").click();
  await expect(entry).toHaveText("Inbox 1");
  await page.getByLabel("Answer").fill("Neither");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByText("Nothing waits for you")).toBeVisible();
  await expect(page.getByRole("row", { name: /^Answered careful Which database\? Neither/ })).toBeVisible();
  await expect(entry).toHaveText("Inbox");
  expect(tenant.runwall(["tail", run]).split("\n").sort()).toEqual(["<b>ran</b>", "Neither"]);
  expect(JSON.parse(tenant.runwall(["show", run, "--json"])).budget_usd).toBe(2.5);
});

test("a monthly budget is set on the Spend page, and stops a run", async ({ tenant, page }) => {
  const run = await tenant.external("spender", { budget: 20 });
  await run.print(`${JSON.stringify({ type: "result", subtype: "success", session_id: "s", total_cost_usd: 9 })}\n`);
  await expect.poll(() => tenant.runwall(["budget"])).toContain("$9.00 spent");
  await page.goto("/dashboard/spend");
  const budget = page.getByRole("region", { name: "This month's budget" });
  await button(budget, "Set a budget").click();
  await page.getByLabel("US dollars").fill("10");
  await button(page, "Save").click();
  await expect(budget).toContainText("$9.00 of $10.00 · 90%");
  await expectAccessible(page);

  await button(budget, "Change budget").click();
  await page.getByLabel("US dollars").fill("8");
  await button(page, "Save").click();
  await expect(budget).toContainText("used up");
  await page.goto(`/dashboard/sandboxes?run=${run.id}`);
  await expect(page.getByRole("dialog")).toContainText("over budget");
  await expect(page.getByRole("dialog")).toContainText("$9.00 of $20.00");
});
