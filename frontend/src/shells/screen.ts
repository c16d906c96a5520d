import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { tame } from "../terminal/emulator";
import { paletteColor } from "../terminal/palette";
import { Connection, type Standing } from "./connection";

const FONT_PX = 13;
const SCROLLBACK = 10_000;
/** A window that is being dragged to a new size is waited out. */
const SETTLE_MS = 60;
const colors = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

export interface LiveScreen {
  focus(): void;
  close(): void;
}

/** Resolves when the letters can be measured, or will never be. */
export function fontLoaded(host: HTMLElement): Promise<unknown> {
  return document.fonts.load(`${FONT_PX}px ${getComputedStyle(host).fontFamily}`).catch(() => undefined);
}

/** Draws a workspace's terminal in an element, at whatever size that has. */
export function openScreen(host: HTMLElement, id: string, report: (standing: Standing) => void): LiveScreen {
  const emulator = new Terminal({
    allowProposedApi: true,
    fontFamily: getComputedStyle(host).fontFamily,
    fontSize: FONT_PX,
    lineHeight: 1.15,
    scrollback: SCROLLBACK,
    logLevel: "off",
    theme: theme(),
  });
  const fitter = new FitAddon();
  emulator.loadAddon(fitter);
  tame(emulator);
  emulator.open(host);
  emulator.element?.classList.remove("terminal"); // the class of the dashboard's own, read-only terminals
  emulator.attachCustomKeyEventHandler((event) => !keptFromShell(event, emulator));
  const connection = new Connection(id, emulator, report);

  const fit = (): void => {
    const size = host.clientHeight > 0 ? fitter.proposeDimensions() : undefined;
    if (size?.cols && size.rows) connection.resize(size.cols, size.rows);
  };
  let settling = 0;
  const resizes = new ResizeObserver(() => {
    clearTimeout(settling);
    settling = window.setTimeout(fit, SETTLE_MS);
  });
  fit();
  resizes.observe(host);
  emulator.textarea?.addEventListener("focus", fit); // of two windows on one terminal, the one in use sets its size
  return {
    focus: () => emulator.focus(),
    close() {
      clearTimeout(settling);
      resizes.disconnect();
      connection.close();
      emulator.dispose();
    },
  };
}

/** The dashboard keeps Ctrl+` and the workbench's key; Ctrl+Shift+C copies, and Shift+Esc leaves the terminal. */
function keptFromShell(event: KeyboardEvent, emulator: Terminal): boolean {
  if (event.shiftKey && event.key === "Escape") {
    emulator.element?.closest<HTMLElement>(".live-terminal")?.focus();
    return true;
  }
  if (event.ctrlKey && event.shiftKey && event.code === "KeyC") {
    event.preventDefault();
    if (event.type === "keydown") document.execCommand("copy");
    return true;
  }
  return (
    (event.ctrlKey && event.code === "Backquote") ||
    ((event.ctrlKey || event.metaKey) && event.altKey && event.code === "KeyB")
  );
}

function theme(): ITheme {
  const named = colors.flatMap((name, index) => [
    [name.toLowerCase(), paletteColor(index)],
    [`bright${name}`, paletteColor(index + colors.length)],
  ]);
  return {
    ...Object.fromEntries(named),
    background: "#0e1013",
    foreground: paletteColor(7),
    cursor: paletteColor(7),
    selectionBackground: "#7aa7ff55",
  };
}
