import { expect, test } from "vitest";
import type { Event } from "../api/wire.gen";
import { entriesOf, plainText } from "./entries";

function numbered(...events: Omit<Event, "run" | "seq" | "at">[]): Event[] {
  return events.map((event, index) => ({ run: "run", seq: index + 1, at: "", ...event }));
}

test("results and tool runs go under their calls, also when calls overlap", () => {
  const entries = entriesOf(
    numbered(
      { type: "tool_call", call: "a", tool: "Read", text: "go.mod" },
      { type: "tool_call", call: "b", tool: "mcp__runwall__shell", text: "make" },
      { type: "tool_run", tool: "shell", child: "child" },
      { type: "tool_result", call: "b", text: "first ", more: true },
      { type: "tool_result", call: "b", text: "second", continued: true },
      { type: "tool_result", call: "a", text: "module x" },
      { type: "tool_run", tool: "lint", child: "unasked" },
    ),
  );
  expect(entries.map(({ text, result, child, event }) => [text, result?.text, child ?? event.child])).toEqual([
    ["go.mod", "module x", undefined],
    ["make", "first second", "child"],
    ["", undefined, "unasked"],
  ]);
});

test("output is joined within a stream, and not across what lies between", () => {
  const entries = entriesOf(
    numbered(
      { type: "output", stream: "stdout", text: "a" },
      { type: "usage" },
      { type: "output", stream: "stdout", base64: "Yg==" },
      { type: "output", stream: "stderr", text: "c" },
      { type: "message", author: "assistant", text: "d" },
      { type: "output", stream: "stderr", text: "e" },
    ),
  );
  expect(entries.map((entry) => entry.text)).toEqual(["ab", "c", "d", "e"]);
});

test("plain text has no sequences, and a progress line as it ended", () => {
  expect(plainText("\x1b]0;title\x07\x1b[1;31mred\x1b(B\x1b[m\r\n10%\r99%\r\n\ttab\x00\n")).toBe("red\n99%\n\ttab");
});
