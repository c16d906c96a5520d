import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type IFunctionIdentifier, Terminal } from "@xterm/headless";

/** The part of xterm.js's core that hands over a sequence's own parameters; the public parser hands over a copy. */
interface Core {
  registerCsiHandler(id: IFunctionIdentifier, handler: (sequence: { params: Int32Array }) => boolean): unknown;
}

/** The same as the server's terminal, so that both draw one screen. */
const MAX_REPEAT = 2000;

const ERASE_ABOVE = 1;
const ERASE_ALL = 2;

/** Makes an emulator that is safe to feed anything. It is connected to nothing, so its answers to queries go nowhere. */
export function createEmulator(cols: number, rows: number, scrollback: number): Terminal {
  const terminal = new Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: "off" });
  tame(terminal);
  return terminal;
}

/** Has an emulator count widths as the server's does, and disarms the sequences that would harm its tab. */
export function tame(terminal: Pick<Terminal, "loadAddon" | "unicode" | "parser" | "buffer" | "cols" | "rows">): void {
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  // Hyperlinks stay plain text, and their targets are not kept.
  terminal.parser.registerOscHandler(8, () => true);

  const amendFirstParameter = (id: IFunctionIdentifier, amend: (value: number) => number): void => {
    (terminal as unknown as { _core: Core })._core.registerCsiHandler(id, ({ params }) => {
      params[0] = amend(params[0] ?? 0);
      return false;
    });
  };

  // xterm.js carries out these counts one step at a time, so that a dozen bytes could hold the tab for minutes.
  const limitCount = (finals: string, limit: () => number): void => {
    for (const final of finals) amendFirstParameter({ final }, (count) => Math.min(count, limit()));
  };
  limitCount("LMST", () => terminal.rows);
  limitCount("IZ", () => terminal.cols);
  limitCount("b", () => MAX_REPEAT);

  // It throws when it erases up to a cursor in the bottom right corner, which is the same as erasing the whole screen.
  const inCorner = (): boolean =>
    terminal.buffer.active.cursorX >= terminal.cols - 1 && terminal.buffer.active.cursorY === terminal.rows - 1;
  for (const prefix of [undefined, "?"]) {
    amendFirstParameter({ prefix, final: "J" }, (part) => (part === ERASE_ABOVE && inCorner() ? ERASE_ALL : part));
  }
}
