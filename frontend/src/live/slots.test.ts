import { expect, test } from "vitest";
import type { Want } from "./messages";
import { Slots } from "./slots";

function wants(ids: string, rank = 0): Want[] {
  return [...ids].map((id) => ({ id, rank }));
}

test("a freed slot goes to the run that has waited longest", () => {
  const slots = new Slots();
  expect(slots.assign(wants("abc"), 2)).toEqual(new Set("ab"));
  expect(slots.assign(wants("dcba"), 2)).toEqual(new Set("ab"));
  expect(slots.assign(wants("dcb"), 2)).toEqual(new Set("bc"));
  expect(slots.assign(wants("adc"), 2)).toEqual(new Set("cd"));
});

test("an agent takes the slot of the latest tool", () => {
  const slots = new Slots();
  slots.assign(wants("xy", 2), 2);
  expect(slots.assign([...wants("xy", 2), ...wants("a")], 2)).toEqual(new Set("ax"));
});

test("a run that two tabs want takes one slot, at the better rank", () => {
  expect(new Slots().assign([...wants("abc"), ...wants("c", -1), ...wants("a")], 2)).toEqual(new Set("ca"));
});
