import { expect, test } from "vitest";
import type { Run } from "../api/wire.gen";
import { exactOffset } from "./time";

test("offsets keep their microseconds, however many digits a time has", () => {
  const run = { started_at: "2026-01-02T03:04:05.9999Z" } as Run;
  expect(exactOffset(run, "2026-01-02T03:04:06.000001Z")).toBe(0.000101);
  expect(exactOffset(run, "2026-01-02T04:04:07+01:00")).toBe(1.0001);
  expect(exactOffset(run, "0001-01-01T00:00:00Z")).toBe(0);
});
