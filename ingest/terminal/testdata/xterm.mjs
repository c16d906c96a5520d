// Plays sessions in the real xterm.js, for xterm_test.go. Run it from the frontend folder.
// In: [[{output, cols, rows}]], where a step with cols resizes. Out: the screen after each step.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const { Terminal } = require("@xterm/headless");
const { Unicode11Addon } = require("@xterm/addon-unicode11");

const flags = ["isBold", "isDim", "isItalic", "isUnderline", "isInverse", "isStrikethrough", "isOverline"];

function look(cell) {
  const behind = `${cell.getBgColorMode()}:${cell.getBgColor()}`;
  if (cell.getChars().trim() === "") return behind;
  return `${behind} ${cell.getFgColorMode()}:${cell.getFgColor()} ${flags.filter((flag) => cell[flag]())}`;
}

function screen(term) {
  const buffer = term.buffer.active;
  const lines = Array.from({ length: term.rows }, (_, y) => buffer.getLine(buffer.baseY + y));
  return {
    text: lines.map((line) => line.translateToString(true, 0, term.cols).trimEnd()),
    looks: lines.map((line) => Array.from({ length: term.cols }, (_, x) => look(line.getCell(x))).join("|")),
    x: Math.min(buffer.cursorX, term.cols - 1),
    y: buffer.cursorY,
  };
}

// Whether xterm.js holds something that no sequence could put there, and so no keyframe.
function astray(term) {
  const { normal, alt } = term._core.buffers;
  const halved = (line) => {
    for (let x = 0; x < term.cols; x++) {
      const tail = x + 1 < term.cols && line.getWidth(x + 1) === 0 && !line.hasContent(x + 1);
      if ((line.getWidth(x) === 2) !== tail) return true;
    }
    return false;
  };
  if (term.buffer.active.cursorX > term.cols) return true;
  return [normal, alt].some((buffer) => {
    for (let y = 0; y < buffer.lines.length; y++) {
      if (buffer.lines.get(y).length !== term.cols || halved(buffer.lines.get(y))) return true;
    }
    const oddStop = (x) => x >= term.cols && x % 8 !== 0;
    return Object.keys(buffer.tabs).some(oddStop) || (buffer === alt && buffer.ybase > 0);
  });
}

const answers = JSON.parse(readFileSync(0, "utf8")).map((steps) => {
  const term = new Terminal({ allowProposedApi: true, logLevel: "off", cols: steps[0].cols, rows: steps[0].rows });
  term.loadAddon(new Unicode11Addon());
  term.unicode.activeVersion = "11";
  return steps.map((step) => {
    const joining = term._core._inputHandler._parser.precedingJoinState !== 0;
    const edge = step.cols || (term.modes.wraparoundMode ? Infinity : term.cols - 1);
    if (joining && term.buffer.active.cursorX >= edge) return { astray: true }; // It may join the wrong character.
    if (step.cols) term.resize(step.cols, step.rows);
    try {
      term._core._inputHandler.parse(Buffer.from(step.output, "base64"));
    } catch {
      return { astray: true }; // ED 1 in the bottom right corner.
    }
    return { ...screen(term), astray: astray(term) };
  });
});
process.stdout.write(JSON.stringify(answers), () => process.exit());
