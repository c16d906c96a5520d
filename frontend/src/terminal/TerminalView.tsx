import { ArrowDown } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { cancelPaint, requestPaint } from "./frames";
import type { TerminalModel } from "./model";
import { Painter } from "./painter";
import "./terminal.css";

/** How near its end the view must be to count as there. */
const SLACK_PX = 4;

interface TerminalViewProps {
  model: TerminalModel;
  label: string;
  /** The words on the button that ends a pause. */
  resumeLabel?: string;
}

/**
 * A terminal with its scrollback, as text. It fills its parent, which must have a height, and sizes its letters to
 * fit the run's screen. Scrolling back holds the picture still until the reader returns to the end.
 */
export function TerminalView({ model, label, resumeLabel = "Back to live" }: TerminalViewProps): ReactNode {
  const scrollerRef = useRef<HTMLDivElement>(null);
  const [paused, setPaused] = useState(false);

  useLayoutEffect(() => {
    const scroller = scrollerRef.current;
    if (!scroller) return;
    const painter = new Painter(model, scroller);
    let following = true;
    let lastTop = 0;
    let generation = model.generation;

    const noteScroll = (): void => {
      const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < SLACK_PX;
      if (atEnd || scroller.scrollTop < lastTop) following = atEnd;
      lastTop = scroller.scrollTop;
      setPaused(!following);
    };
    const paint = (): void => {
      noteScroll();
      // A seek or a resize shows something else, which nobody can be in the middle of reading.
      if (!following && generation === model.generation) return;
      generation = model.generation;
      scroller.style.setProperty("--cols", String(model.terminal.cols));
      scroller.style.setProperty("--rows", String(model.terminal.rows));
      painter.paint();
      scroller.scrollTop = scroller.scrollHeight;
      noteScroll();
    };
    const repaint = (): void => requestPaint(paint);

    paint();
    const unsubscribe = model.subscribe(repaint);
    const resizes = new ResizeObserver(repaint);
    resizes.observe(scroller);
    scroller.addEventListener("scroll", repaint);
    return () => {
      scroller.removeEventListener("scroll", repaint);
      resizes.disconnect();
      unsubscribe();
      cancelPaint(paint);
      painter.dispose();
    };
  }, [model]);

  const resume = (): void => {
    scrollerRef.current?.scrollTo({ top: scrollerRef.current.scrollHeight });
    scrollerRef.current?.focus();
  };
  return (
    <div className="terminal-view">
      <div ref={scrollerRef} className="terminal" role="log" aria-live="off" aria-label={label} tabIndex={0} />
      {paused && (
        <Button variant="primary" icon={ArrowDown} onClick={resume}>
          {resumeLabel}
        </Button>
      )}
    </div>
  );
}
