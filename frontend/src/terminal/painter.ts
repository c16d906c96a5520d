import type { IBuffer, IMarker } from "@xterm/headless";
import { RowList, rowElement } from "./dom";
import type { TerminalModel } from "./model";
import { lastUsedLine, type Row, readRow } from "./rows";

/** Draws a whole terminal. Lines that have scrolled off never change, so each is drawn once. */
export class Painter {
  readonly #history = document.createElement("div");
  readonly #screen = document.createElement("div");
  readonly #rows = new RowList(this.#screen);
  /** Follows the last line that #history holds, while the buffer drops lines before it. */
  #marker: IMarker | undefined;
  #generation = -1;

  constructor(
    private readonly model: TerminalModel,
    parent: HTMLElement,
  ) {
    this.#history.className = "terminal-history";
    this.#screen.className = "terminal-screen";
    parent.append(this.#history, this.#screen);
  }

  paint(): void {
    const buffer = this.model.terminal.buffer.active;
    this.#history.hidden = buffer.type === "alternate";
    if (buffer.type === "normal") this.#paintHistory(buffer);
    this.#rows.draw(readRows(buffer, buffer.baseY, lastUsedLine(buffer) + 1));
  }

  dispose(): void {
    this.#marker?.dispose();
    this.#history.remove();
    this.#screen.remove();
  }

  #paintHistory(buffer: IBuffer): void {
    const valid = this.#generation === this.model.generation;
    const kept = valid && this.#marker && !this.#marker.isDisposed ? this.#marker.line + 1 : 0;
    for (let extra = this.#history.childElementCount - kept; extra > 0; extra--) this.#history.firstChild?.remove();
    this.#history.append(...readRows(buffer, kept, buffer.baseY).map(rowElement));

    this.#generation = this.model.generation;
    this.#marker?.dispose();
    this.#marker = buffer.baseY > 0 ? this.model.terminal.registerMarker(-buffer.cursorY - 1) : undefined;
  }
}

/** Reads the lines from `from` up to, but not including, `to`. */
export function readRows(buffer: IBuffer, from: number, to: number): Row[] {
  return Array.from({ length: Math.max(0, to - from) }, (_, index) => readRow(buffer, from + index));
}
