import type { IBuffer, IBufferCell, IBufferLine } from "@xterm/headless";
import { paletteColor, rgbColor } from "./palette";

/** Neighbouring cells that look the same. The colours and classes are ours; only `text` comes from the run. */
export interface Span {
  text: string;
  color: string;
  background: string;
  classes: string;
}

export type Row = Span[];

/** The most UTF-16 units drawn in one cell, however many combining marks are piled on it. */
const MAX_CELL_TEXT = 32;

/** Reads line `y` of a buffer, up to its last cell that was written to. */
export function readRow(buffer: IBuffer, y: number): Row {
  const row: Row = [];
  const line = buffer.getLine(y);
  if (!line) return row;
  const cell = buffer.getNullCell();
  const end = usedWidth(line, cell);
  let last: Span | undefined;
  for (let x = 0; x < end; x++) {
    line.getCell(x, cell);
    const width = cell.getWidth();
    if (width === 0) continue;
    const chars = cell.getChars();
    const text = chars === "" || cell.isInvisible() ? " " : chars.slice(0, MAX_CELL_TEXT);
    const look = width === 1 && cell.isAttributeDefault() ? plain : lookOf(cell);
    if (
      width === 1 &&
      last?.color === look.color &&
      last.background === look.background &&
      last.classes === look.classes
    ) {
      last.text += text;
    } else {
      last = { ...look, text };
      row.push(last);
    }
  }
  return row;
}

/** The last line of a buffer that shows anything, or -1. */
export function lastUsedLine(buffer: IBuffer): number {
  const cell = buffer.getNullCell();
  let y = buffer.length - 1;
  for (; y >= 0; y--) {
    const line = buffer.getLine(y);
    if (line && usedWidth(line, cell) > 0) break;
  }
  return y;
}

function usedWidth(line: IBufferLine, cell: IBufferCell): number {
  let end = line.length;
  for (; end > 0; end--) {
    line.getCell(end - 1, cell);
    if (cell.getCode() !== 0 || !cell.isBgDefault()) break;
  }
  return end;
}

const plain: Omit<Span, "text"> = { color: "", background: "", classes: "" };

function lookOf(cell: IBufferCell): Omit<Span, "text"> {
  const color = cell.isFgDefault() ? "" : (cell.isFgRGB() ? rgbColor : paletteColor)(cell.getFgColor());
  const background = cell.isBgDefault() ? "" : (cell.isBgRGB() ? rgbColor : paletteColor)(cell.getBgColor());
  const classes =
    (cell.isBold() ? " bold" : "") +
    (cell.isDim() ? " dim" : "") +
    (cell.isItalic() ? " italic" : "") +
    (cell.isUnderline() ? " underline" : "") +
    (cell.isStrikethrough() ? " struck" : "") +
    (cell.getWidth() === 2 ? " wide" : "");
  return cell.isInverse()
    ? { color: background || "var(--terminal-bg)", background: color || "var(--terminal-fg)", classes }
    : { color, background, classes };
}
