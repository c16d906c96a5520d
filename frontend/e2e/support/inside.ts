import { expect, type Locator, type Page } from "@playwright/test";

/** The terminal that is on screen. */
export function terminalOf(within: Page | Locator): Locator {
  return within.locator(".live-terminal:visible");
}

/** Types a line at the shell's prompt, and waits for the screen to show a text. */
export async function enter(terminal: Locator, line: string, shown: string | RegExp): Promise<void> {
  await expect(terminal).toHaveAttribute("data-standing", "live");
  await expect(terminal).toContainText("$");
  await terminal.click();
  await terminal.page().keyboard.type(`${line}\n`);
  await expect(terminal).toContainText(shown);
}

/** Exposes a port, and follows its link into a new tab. */
export async function openPort(within: Page | Locator, port: number): Promise<Page> {
  const row = within.getByRole("listitem", { name: `Port ${port}` });
  await row.getByRole("button", { name: "Expose" }).click();
  const opened = row.page().context().waitForEvent("page");
  await row.getByRole("link").click();
  return opened;
}

/** Opens a window that covers the desktop, clicks in it through noVNC, and sees its program tell of the click. */
export async function clickOnDesktop(within: Page | Locator, terminal: Locator): Promise<void> {
  const screen = within.locator('.desktop-screen[data-connected="true"] canvas');
  await expect(screen).toBeVisible();
  await enter(terminal, "xev -geometry 1200x700+20+20 -event button", "Outer window");
  // The window is white, and the empty desktop black.
  const middle = (canvas: HTMLCanvasElement): number | undefined =>
    canvas.getContext("2d")?.getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[0];
  await expect.poll(() => screen.evaluate(middle)).toBeGreaterThan(200);
  // The window may be drawn before its program listens.
  await expect(async () => {
    await screen.click();
    await expect(terminal).toContainText("ButtonRelease event", { timeout: 3000 });
  }).toPass({ timeout: 60_000 });
  await terminal.click();
  await terminal.page().keyboard.press("Control+c");
}
