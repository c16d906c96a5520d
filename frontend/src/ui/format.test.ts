import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { formatCommand } from "./format";

test("a shell reads a command's words back as they were", () => {
  const words = ["", "a b", "it's", "$HOME", "`pwd`", "*", "~", "a;b", "two\nlines", "\\", "{a,b}", "#", "--to=a/b.c"];
  const printed = execFileSync("sh", ["-c", formatCommand(["printf", "%s\\0", ...words])], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
  expect(formatCommand(["ls", "--color=never", "=ls"])).toBe("ls --color=never '=ls'");
});
