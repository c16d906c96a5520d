import { expect, test } from "vitest";
import { forSpreadsheets, parseCsv, withCell, writeCsv } from "./csv";

const rows = [
  ["name", "note"],
  ["Zoë", 'said "hi", twice'],
];

test.each([
  'name,note\nZoë,"said ""hi"", twice"\n',
  '\uFEFFname,note\r\nZoë,"said ""hi"", twice"\r\n',
  'name;note\r\nZoë;"said ""hi"", twice"\r\n',
  'name\tnote\nZoë\t"said ""hi"", twice"\n',
])("a sheet is read, and written back, as it was saved: %j", (text) => {
  expect(parseCsv(text).rows).toEqual(rows);
  expect(writeCsv(parseCsv(text))).toBe(text);
});

test("a sheet grows to reach a cell", () => {
  expect(writeCsv(withCell(parseCsv(""), 1, 2, "a,b"))).toBe(',,\n,,"a,b"\n');
});

test("a download holds no formula", () => {
  expect(forSpreadsheets("=1+1,-2.5,@x\n")).toBe("'=1+1,-2.5,'@x\n");
});
