import { expect, test } from "vitest";
import type { Run } from "../api/wire.gen";
import { exactOffset, fromLink, toLink } from "./time";

test("offsets keep their microseconds, however many digits a time has", () => {
  const run = { started_at: "2026-01-02T03:04:05.9999Z" } as Run;
  expect(exactOffset(run, "2026-01-02T03:04:06.000001Z")).toBe(0.000101);
  expect(exactOffset(run, "2026-01-02T04:04:07+01:00")).toBe(1.0001);
  expect(exactOffset(run, "0001-01-01T00:00:00Z")).toBe(0);
});

test("a link includes the event that it was made at, and names itself again", () => {
  for (let microseconds = 0; microseconds < 5e6; microseconds += 9973) {
    const link = toLink(microseconds / 1e6);
    expect(Math.round(fromLink(link) * 1e6)).toBeGreaterThanOrEqual(microseconds);
    expect(toLink(fromLink(link))).toBe(link);
  }
});
