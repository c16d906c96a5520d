import { expect, test } from "vitest";
import { linesOf } from "./hunks";

test("lines are numbered on both sides, and nothing in them is unseen", () => {
  expect(linesOf("@@ -7,2 +9,2 @@\n a\n-@@ -1 +1\r\n+\tc\u202e\n\\ No newline at end of file\n")).toEqual([
    { kind: "gap", text: "@@ -7,2 +9,2 @@" },
    { kind: "same", text: "a", before: 7, after: 9 },
    { kind: "deleted", text: "@@ -1 +1‹CR›", before: 8 },
    { kind: "added", text: "\tc‹U+202e›", after: 10 },
    { kind: "gap", text: "No newline at end of file" },
  ]);
});
