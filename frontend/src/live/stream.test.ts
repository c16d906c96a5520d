import fc from "fast-check";
import { expect, test } from "vitest";
import { Splitter } from "./stream";

test("however a stream is cut, each whole message comes once, and a partial one never", () => {
  const message = fc.record({
    before: fc.constantFrom("", ": heartbeat\n\n", "retry: 1000\n\n", "id: 7\n"),
    data: fc
      .array(fc.constantFrom("a", "\n\n", "\r", "data: ", "\u2028", "🙂"))
      .map((text) => JSON.stringify(text.join(""))),
  });
  fc.assert(
    fc.property(fc.array(message), fc.array(fc.nat(20)), (messages, lengths) => {
      let rest = `${messages.map(({ before, data }) => `${before}data: ${data}\n\n`).join("")}data: "partial"\n`;
      const splitter = new Splitter();
      const taken: string[] = [];
      for (const length of [...lengths, Infinity]) {
        taken.push(...splitter.take(rest.slice(0, length)));
        rest = rest.slice(length);
      }
      expect(taken).toEqual(messages.map(({ data }) => data));
    }),
    { seed: 1, numRuns: 300 },
  );
});
