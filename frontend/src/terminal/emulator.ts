import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/headless";

/** The part of xterm.js's core that hands over a sequence's own parameters; the public parser hands over a copy. */
interface Core {
  registerCsiHandler(id: { final: string }, handler: (sequence: { params: Int32Array }) => boolean): unknown;
}

/** The same as the server's terminal, so that both draw one screen. */
const MAX_REPEAT = 2000;

/** Makes an emulator that is safe to feed anything. It is connected to nothing, so its answers to queries go nowhere. */
export function createEmulator(cols: number, rows: number, scrollback: number): Terminal {
  const terminal = new Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: "off" });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  // Hyperlinks stay plain text, and their targets are not kept.
  terminal.parser.registerOscHandler(8, () => true);

  // xterm.js carries out these counts one step at a time, so that a dozen bytes could hold the tab for minutes.
  const limitCount = (finals: string, limit: () => number): void => {
    for (const final of finals) {
      (terminal as unknown as { _core: Core })._core.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0] ?? 0, limit());
        return false;
      });
    }
  };
  limitCount("LMST", () => terminal.rows);
  limitCount("IZ", () => terminal.cols);
  limitCount("b", () => MAX_REPEAT);
  return terminal;
}
