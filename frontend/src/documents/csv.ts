import Papa from "papaparse";

const BOM = "\uFEFF";

/** A sheet's cells, and how its text was written, so that an edit changes no more than it must. */
export interface Csv {
  rows: string[][];
  delimiter: string;
  newline: string;
  bom: boolean;
}

export function parseCsv(text: string): Csv {
  const bom = text.startsWith(BOM);
  const plain = bom ? text.slice(1) : text;
  const delimitersToGuess = [",", ";", "\t"];
  const { delimiter, linebreak } = Papa.parse(plain, { preview: 20, skipEmptyLines: true, delimitersToGuess }).meta;
  const rows = Papa.parse<string[]>(plain, { delimiter }).data;
  if (/[\r\n]$/.test(plain) && rows.at(-1)?.join(delimiter) === "") rows.pop();
  return { rows, delimiter, newline: linebreak || "\n", bom };
}

export function writeCsv({ rows, delimiter, newline, bom }: Csv): string {
  const body = rows.length > 0 ? Papa.unparse(rows, { delimiter, newline }) + newline : "";
  return (bom ? BOM : "") + body;
}

/** The sheet with a cell set. It grows to reach it, and every row then has as many cells as the widest. */
export function withCell(csv: Csv, row: number, column: number, value: string): Csv {
  const width = Math.max(column + 1, widthOf(csv));
  const rows = Array.from({ length: Math.max(row + 1, csv.rows.length) }, (_, r) =>
    Array.from({ length: width }, (_, c) => (r === row && c === column ? value : (csv.rows[r]?.[c] ?? ""))),
  );
  return { ...csv, rows };
}

export function widthOf(csv: Csv): number {
  return csv.rows.reduce((widest, row) => Math.max(widest, row.length), 0);
}

/** The text with a ' before each cell that a spreadsheet would take for a formula. Numbers stay numbers. */
export function forSpreadsheets(text: string): string {
  const csv = parseCsv(text);
  const inert = (cell: string): string =>
    /^[=+\-@\t\r]/.test(cell) && !/^[+-][\d.,]+$/.test(cell) ? `'${cell}` : cell;
  return writeCsv({ ...csv, rows: csv.rows.map((row) => row.map(inert)) });
}
