import type { Event, TranscriptPage } from "../api/wire.gen";
import { fromBase64 } from "../terminal/display";

/** One paragraph of a transcript: an event with the text of those that continue it. */
export interface Entry {
  event: Event;
  text: string;
  /** For a tool call: its answer, and the run that carried it out. */
  result?: Entry;
  child?: string;
}

const shownTypes = new Set(["message", "tool_call", "tool_result", "tool_run", "notice", "output", "turn", "gap"]);

/** Output is gathered into one entry up to this length. */
const MAX_OUTPUT = 8192;

/** How much there is to draw of a transcript, in characters. Each event counts for 200 more. */
export function weightOf(pages: readonly TranscriptPage[]): number {
  return pages.flatMap((page) => page.events).reduce((sum, e) => sum + 200 + (e.text ?? e.base64 ?? "").length, 0);
}

/** Gathers events into entries, with each result and tool run under its call. */
export function entriesOf(events: readonly Event[]): Entry[] {
  const entries: Entry[] = [];
  const lastOfType = new Map<string, Entry>();
  const unanswered = new Map<string | undefined, Entry>();
  for (const event of events) {
    if (!shownTypes.has(event.type)) continue;
    const entry: Entry = {
      event,
      text: event.base64 ? new TextDecoder().decode(fromBase64(event.base64)) : (event.text ?? ""),
    };
    const earlier = lastOfType.get(event.type);
    if (earlier && (event.type === "output" ? extendsOutput(earlier, entries.at(-1), event) : event.continued)) {
      earlier.text += entry.text;
      continue;
    }
    lastOfType.set(event.type, entry);
    const answered = event.type === "tool_result" ? unanswered.get(event.call) : undefined;
    const carriedOut = event.type === "tool_run" ? callOf(event, [...unanswered.values()]) : undefined;
    if (answered) {
      answered.result = entry;
      unanswered.delete(event.call);
    } else if (carriedOut) {
      carriedOut.child = event.child;
    } else {
      entries.push(entry);
      if (event.type === "tool_call") unanswered.set(event.call, entry);
    }
  }
  return entries;
}

function extendsOutput(earlier: Entry, last: Entry | undefined, event: Event): boolean {
  const full = earlier.text.length > MAX_OUTPUT && earlier.text.endsWith("\n");
  return earlier === last && earlier.event.stream === event.stream && !full;
}

/** A tool run does not name the agent's call. Agents put their own prefix before a tool's name. */
function callOf(run: Event, waiting: readonly Entry[]): Entry | undefined {
  return waiting.find((call) => !call.child && call.event.tool?.toLowerCase().endsWith(run.tool?.toLowerCase() ?? ""));
}

const steering =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
  /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/g;

/** Text without escape sequences, and with each line as it was last written. */
export function plainText(text: string): string {
  const lines = text.replace(steering, "").split("\n");
  return lines
    .map((line) => line.split("\r").findLast((part) => part !== "") ?? "")
    .join("\n")
    .trimEnd();
}
