import { expect, type Locator, type Page } from "@playwright/test";

export const WALL = "/dashboard/sandboxes";
/** A screen with one column, which one tile fills. */
export const PHONE = { width: 420, height: 800 };

export function tiles(page: Page): Locator {
  return page.getByRole("article");
}

export function names(page: Page): Locator {
  return tiles(page).getByRole("heading");
}

export function tile(page: Page, run: { id: string }): Locator {
  return page.locator(`article[data-run-id="${run.id}"]`);
}

export function output(page: Page, run: { id: string }): Locator {
  return tile(page, run).getByRole("log");
}

export function popOut(page: Page): Locator {
  return page.getByRole("dialog", { name: /^Run / });
}

/** The lines of a terminal that are not blank. */
export async function linesOf(log: Locator): Promise<string[]> {
  const lines = ((await log.textContent()) ?? "").split("\n");
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

/** "line 3", "line 4" and so on, with both ends. */
export function numbered(from: number, to: number): string[] {
  return Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}`);
}

export function asText(lines: string[]): string {
  return `${lines.join("\n")}\n`;
}

/** How many columns the browser has laid out. */
export function columns(page: Page): Promise<number> {
  return page
    .getByRole("region", { name: "Live runs" })
    .evaluate((grid) => getComputedStyle(grid).gridTemplateColumns.split(" ").length);
}

export async function expectDot(within: Locator, look: "green, pulsing" | "green" | "grey" | "red"): Promise<void> {
  const describe = (dot: Element): string => {
    const [red = 0, green = 0] = getComputedStyle(dot).backgroundColor.match(/\d+/g)?.map(Number) ?? [];
    const hue = Math.abs(red - green) < 30 ? "grey" : red > green ? "red" : "green";
    return dot.getAnimations().length > 0 ? `${hue}, pulsing` : hue;
  };
  await expect.poll(() => within.getByRole("img").first().evaluate(describe)).toBe(look);
}

/** Hides or shows a tab. A headless browser shows all its tabs, so the page has to be told. */
export function setHidden(page: Page, hidden: boolean): Promise<void> {
  return page.evaluate(
    (value) => {
      Object.defineProperty(document, "visibilityState", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    },
    hidden ? "hidden" : "visible",
  );
}
