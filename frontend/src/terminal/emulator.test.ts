import fc from "fast-check";
import { expect, test } from "vitest";
import { createEmulator } from "./emulator";

/** The screen of a terminal of 4 by 2 cells after `text`. */
async function screenAfter(text: string): Promise<(string | undefined)[]> {
  const terminal = createEmulator(4, 2, 10);
  await new Promise<void>((parsed) => terminal.write(text, parsed));
  const buffer = terminal.buffer.active;
  return [0, 1].map((y) => buffer.getLine(buffer.baseY + y)?.translateToString());
}

test.each([
  ["\x1b[1J", ["    ", "    "]],
  ["\x1b[?1J", ["    ", "    "]],
  ["\x1b[2;4H\x1b[1Jx", ["    ", "   x"]],
  ["\x1b[2;3H\x1b[1J", ["    ", "   h"]],
])("%j erases a full screen up to the cursor", async (sequence, wanted) => {
  expect(await screenAfter(`abcdefgh${sequence}`)).toEqual(wanted);
});

test("no control sequence keeps the emulator from what comes after it", async () => {
  const sequence = fc
    .tuple(
      fc.constantFrom("", "", "?"),
      fc.array(fc.constantFrom(0, 1, 2, 3, 4, 6, 1049, 2 ** 31 - 1), { maxLength: 2 }),
      fc.constantFrom("", "", "", " ", "'"),
      fc.integer({ min: 0x40, max: 0x7e }),
    )
    .map(
      ([prefix, params, middle, final]) => `\x1b[${prefix}${params.join(";")}${middle}${String.fromCharCode(final)}`,
    );
  const piece = fc.oneof(sequence, fc.constantFrom("abcd", "漢", "\r\n", "\x1b[9;9H", "\x1bM"));
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { minLength: 100, maxLength: 200 }), async (pieces) => {
      expect(await screenAfter(`${pieces.join("")}\x1bcok`)).toEqual(["ok  ", "    "]);
    }),
    { seed: 1, numRuns: 100 },
  );
}, 60_000);
