// How an event looks in a terminal: the twin of the Go package stream/display, held to its testdata/golden.json.
import type { Event } from "../api/wire.gen";
import { formatBytes } from "../ui/format";

// Pens, as parameters of SGR.
const PLAIN = "0";
const DIM = "0;2";
const MUSING = "0;2;3";
const RED = "0;31";
const YELLOW = "0;33";
const MAGENTA = "0;35";
const CYAN = "0;36";

const utf8 = new TextEncoder();

/**
 * What a terminal is fed for an event, which for most types is nothing. `tty` is the run's: without a terminal
 * of its own, each line feed also returns the carriage.
 */
export function display(event: Event, tty: boolean): Uint8Array {
  if (event.type === "output") {
    const lines = (text: string): string => (tty ? text : withReturns(text));
    return event.base64 ? fromBinary(lines(atob(event.base64))) : utf8.encode(lines(event.text ?? ""));
  }
  const [pen, text] = styled(event);
  return utf8.encode(text === "" ? "" : `\x1b[${pen}m${withReturns(text)}\x1b[0m`);
}

export function fromBase64(base64: string): Uint8Array {
  return fromBinary(atob(base64));
}

function styled(event: Event): [pen: string, text: string] {
  if (event.type === "gap") return [YELLOW, `\nrunwall: ${formatBytes(event.dropped ?? 0)} of output were not kept\n`];
  const style = styleOf(event);
  if (!style) return ["", ""];
  const text = (event.continued ? "" : style.prefix) + (event.text ?? "");
  return [style.pen, event.more || text.endsWith("\n") ? text : `${text}\n`];
}

function styleOf(event: Event): { pen: string; prefix: string } | undefined {
  switch (event.type) {
    case "message":
      if (event.author === "user") return { pen: MAGENTA, prefix: "> " };
      return { pen: event.author === "thinking" ? MUSING : PLAIN, prefix: "" };
    case "tool_call":
      return { pen: CYAN, prefix: `● ${event.tool ?? ""} ` };
    case "tool_result":
      return event.failed ? { pen: RED, prefix: "└ failed: " } : { pen: DIM, prefix: "└ " };
    case "notice":
      if (event.level === "error") return { pen: RED, prefix: "error: " };
      return { pen: event.level === "warning" ? YELLOW : DIM, prefix: "runwall: " };
    default:
      return undefined;
  }
}

function withReturns(text: string): string {
  return text.replaceAll("\n", "\r\n");
}

function fromBinary(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
