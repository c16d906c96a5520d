import type { IBuffer } from "@xterm/headless";
import { type ReactNode, useEffect, useRef } from "react";
import { RowList } from "../terminal/dom";
import { cancelPaint, requestPaint } from "../terminal/frames";
import type { TerminalModel } from "../terminal/model";
import { readRows } from "../terminal/painter";
import { lastUsedLine, type Row } from "../terminal/rows";
import { scrolling } from "./scrolling";
import "../terminal/terminal.css";

/** No line is lower than this, so the tile's height over it is enough lines to fill the tile. */
const MIN_LINE_PX = 13;
/** Nobody reads a tile faster than this, and a wall of them must leave the frames to scrolling. */
const PAINT_EVERY_MS = 200;

/** The latest lines of a terminal, as text; or all of the screen of a full-screen program, made small. */
export function Tail({ model }: { model: TerminalModel }): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const frame = ref.current;
    if (!frame) return;
    const lines = frame.appendChild(document.createElement("div"));
    const rows = new RowList(lines);
    let count = 0;
    let paintedAt = -Infinity;
    let timer: number | undefined;

    const paint = (): void => {
      timer = undefined;
      const buffer = model.terminal.buffer.active;
      const end = lastUsedLine(buffer) + 1;
      if (end > 0) paintedAt = performance.now(); // A tile's first output does not wait.
      const mode = buffer.type === "alternate" ? "screen" : model.tty ? "rows" : "lines";
      if (frame.dataset.mode !== mode) frame.dataset.mode = mode;
      if (mode === "screen") frame.style.setProperty("--cols", String(model.terminal.cols));
      const start = mode === "screen" ? 0 : Math.max(model.tty ? buffer.baseY : 0, end - count, 0);
      rows.draw(mode === "lines" ? unwrapped(buffer, start, end) : readRows(buffer, start, end));
    };
    const repaint = (): void => {
      if (scrolling.get() && lines.hasChildNodes()) return;
      timer ??= window.setTimeout(() => requestPaint(paint), paintedAt + PAINT_EVERY_MS - performance.now());
    };
    const resizes = new ResizeObserver(([entry]) => {
      count = Math.ceil((entry?.contentRect.height ?? 0) / MIN_LINE_PX);
      requestPaint(paint);
    });
    resizes.observe(frame);
    const subscriptions = [model.subscribe(repaint), scrolling.subscribe(repaint)];
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      resizes.disconnect();
      clearTimeout(timer);
      cancelPaint(paint);
      lines.remove();
    };
  }, [model]);
  return <div ref={ref} className="terminal tail" role="log" aria-live="off" aria-label="Output" />;
}

/** Joins rows that the terminal wrapped, so that the tile can wrap them at its own width. */
function unwrapped(buffer: IBuffer, start: number, end: number): Row[] {
  const lines: Row[] = [];
  for (const [index, row] of readRows(buffer, start, end).entries()) {
    const line = buffer.getLine(start + index)?.isWrapped ? lines.at(-1) : undefined;
    if (line) line.push(...row);
    else lines.push(row);
  }
  return lines;
}
