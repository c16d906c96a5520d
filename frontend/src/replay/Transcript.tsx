import { FileText } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import type { Run, TranscriptPage } from "../api/wire.gen";
import { Button } from "../ui/Button";
import { capitalize, formatBytes, formatOffset, formatPlural } from "../ui/format";
import { Empty, Failure, Pending } from "../ui/states";
import { type Entry, entriesOf, plainText, weightOf } from "./entries";
import { runPagePath } from "./paths";
import { exactOffset } from "./time";
import { useRunPages } from "./useRunPages";
import "./transcript.css";

/** So many characters are shown at first, and as many more on each request. */
const PORTION = 1_000_000;
/** A tool's result is folded if it has more lines than this. */
const FOLD_LINES = 8;

const authors: Record<string, string> = { user: "User", assistant: "Agent", thinking: "Thinking" };

interface TranscriptProps {
  run: Run;
  onSeek: (seconds: number) => void;
}

/** The run as something to read: what was said, called and printed, each with its time. */
export function Transcript({ run, onSeek }: TranscriptProps): ReactNode {
  const [room, setRoom] = useState(PORTION);
  const roomLeft = (pages: readonly TranscriptPage[]): boolean => weightOf(pages) < room;
  const { pages, behind, error, retry } = useRunPages<TranscriptPage>(run, "transcript", roomLeft);
  const entries = useMemo(() => entriesOf(pages?.flatMap((page) => page.events) ?? []), [pages]);

  if (!pages) return <Pending what="the transcript" error={error} retry={retry} />;
  if (entries.length === 0 && !behind) return <Empty icon={FileText} title="This run has printed nothing" />;
  return (
    <section className="transcript" aria-label="Transcript" tabIndex={0}>
      <ol>
        {entries.map((entry) => {
          const offset = exactOffset(run, entry.event.at);
          return (
            <li key={entry.event.seq} className={entry.event.type === "turn" ? "turn" : undefined}>
              <button type="button" title="Show the screen at this moment" onClick={() => onSeek(offset)}>
                {formatOffset(offset)}
              </button>
              <div>
                <Paragraph entry={entry} />
              </div>
            </li>
          );
        })}
      </ol>
      {error && <Failure error={error} retry={retry} />}
      {behind && !roomLeft(pages) && <Button onClick={() => setRoom(room + PORTION)}>Show more</Button>}
    </section>
  );
}

function Paragraph({ entry: { event, text, result, child } }: { entry: Entry }): ReactNode {
  const runId = child ?? event.child;
  switch (event.type) {
    case "turn":
      return <span className="muted">Turn {event.turns}</span>;
    case "gap":
      return <span className="warning">{formatBytes(event.dropped)} of output were not kept</span>;
    case "message":
      return (
        <>
          <b>{authors[event.author ?? ""] ?? event.author}</b>
          <p className={event.author}>{plainText(text)}</p>
        </>
      );
    case "notice":
      return (
        <p className={event.level}>
          <b>{capitalize(event.level ?? "info")}:</b> {plainText(text)}
        </p>
      );
    case "output":
      return (
        <>
          {event.stream === "stderr" && <span className="muted">Standard error</span>}
          <Text text={text} />
        </>
      );
    case "tool_result":
      return <Result text={text} failed={event.failed} />;
    default:
      return (
        <>
          <span className="row">
            <b>{event.tool}</b>
            {runId && <Link href={runPagePath(runId)}>Open run</Link>}
          </span>
          {text && <Text text={text} />}
          {result && <Result text={result.text} failed={result.event.failed} />}
        </>
      );
  }
}

const Text = memo(function Text({ text }: { text: string }): ReactNode {
  return <pre>{plainText(text)}</pre>;
});

function Result({ text, failed }: { text: string; failed?: boolean }): ReactNode {
  const lines = text.trimEnd().split("\n").length;
  return (
    <details open={failed || lines <= FOLD_LINES}>
      <summary className={failed ? "error" : "muted"}>
        {failed ? "Failed" : "Result"} · {formatPlural(lines, "line")}
      </summary>
      <Text text={text} />
    </details>
  );
}
