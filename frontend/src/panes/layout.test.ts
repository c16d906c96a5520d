import fc from "fast-check";
import { expect, test } from "vitest";
import type { Layout } from "../api/wire.gen";
import { close, moveBorder, splitDown, splitRight } from "./layout";

const one: Layout = { columns: [{ size: 1, rows: [{ id: "1", size: 1, kind: "conversation", ref: "1" }] }] };

test("any series of splits, closings and drags leaves a layout that the server takes", () => {
  const step = fc.tuple(fc.nat(3), fc.nat(), fc.double({ min: -2, max: 2, noNaN: true }));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      let layout = one;
      for (const [kind, pick, part] of steps) {
        const panes = layout.columns.flatMap((column) => column.rows);
        const id = panes[pick % panes.length]?.id ?? "";
        const dragged = { columns: moveBorder(layout.columns, pick % layout.columns.length, part) };
        layout = [splitRight, splitDown, close][kind]?.(layout, id) ?? dragged;
        const after = layout.columns.flatMap((column) => column.rows);
        expect(after.length).toBe(Math.max(1, panes.length + ([1, 1, -1][kind] ?? 0)));
        expect(new Set(after.map((pane) => pane.id)).size).toBe(after.length);
        expect([...layout.columns, ...after].every(({ size }) => size > 0)).toBe(true);
        expect(layout.columns.every(({ rows }) => rows.length > 0)).toBe(true);
      }
    }),
    { seed: 9 },
  );
});

test("a border takes from one neighbour what it gives the other", () => {
  const sizes = moveBorder([{ size: 2 }, { size: 1 }, { size: 1 }], 1, -0.25).map(({ size }) => size);
  expect(sizes).toEqual([1, 2, 1]);
});
