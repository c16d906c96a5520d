import fc from "fast-check";
import { expect, test } from "vitest";
import { joinWords, splitPairs, splitWords } from "./words";

test("any list comes back as it was", () => {
  const word = fc.string({ unit: fc.constantFrom(..."ab '\"\\\n\t$é{}") });
  fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(splitWords(joinWords(words), "List")).toEqual(words);
    }),
    { seed: 1 },
  );
});

test("quotes are read as a shell reads them", () => {
  expect(splitWords(`sh -c "echo \\"$1\\"\\n" a\\ b \\\n c''d`, "Command")).toEqual([
    "sh",
    "-c",
    'echo "$1"\\n',
    "a b",
    "cd",
  ]);
  expect(splitPairs("A=b=c\nB='d e' C=", "Labels")).toEqual({ A: "b=c", B: "d e", C: "" });
  expect(() => splitWords("it's", "Command")).toThrow("Command: a quote is not closed");
});
