import { expect, test } from "vitest";
import { reasonText, runPath, toLink } from "./runs";

test("a link names an event's microsecond, and rounds up what lies between two", () => {
  for (let microseconds = 0; microseconds < 2.4e12; microseconds = microseconds * 2 + 7) {
    expect(toLink(microseconds / 1e6)).toBe(microseconds / 1e6);
    expect(toLink((microseconds + 0.25) / 1e6)).toBe((microseconds + 1) / 1e6);
  }
  expect(runPath("abc", 72.0004)).toBe("/sandboxes?run=abc&t=72.0004");
});

test.each([
  ["stopped by ada", "by a user"],
  ["", "by a user"],
  ["its workspace was idle for 30m", "with its workspace"],
  ["its caller gave up the call", "with its caller"],
  ["the run that called this tool has ended", "with its caller"],
])("a stop with the detail %j is %s", (detail, words) => {
  expect(reasonText({ reason: "user", detail, exit_code: null })).toBe(words);
});
