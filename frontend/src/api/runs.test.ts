import { expect, test } from "vitest";
import { runPath, toLink } from "./runs";

test("a link names an event's microsecond, and rounds up what lies between two", () => {
  for (let microseconds = 0; microseconds < 2.4e12; microseconds = microseconds * 2 + 7) {
    expect(toLink(microseconds / 1e6)).toBe(microseconds / 1e6);
    expect(toLink((microseconds + 0.25) / 1e6)).toBe((microseconds + 1) / 1e6);
  }
  expect(runPath("abc", 72.0004)).toBe("/sandboxes?run=abc&t=72.0004");
});
