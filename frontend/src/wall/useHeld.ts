import { useEffect, useState } from "react";

/** A pointer or a focus that is left on a tile for this long has been walked away from. */
const ABANDONED_MS = 3 * 60_000;

/** The id of the run whose tile holds `target`. */
export function runIdAt(target: EventTarget | null): string | undefined {
  return target instanceof Element ? target.closest<HTMLElement>("article[data-run-id]")?.dataset.runId : undefined;
}

/** The tile of the run that has this id, or one that begins so. */
export function tileOf(id: string): HTMLElement | null {
  return document.querySelector(`article[data-run-id^="${CSS.escape(id)}"]`);
}

/** The runs whose tiles are under the pointer or have the focus. */
export function useHeld(): string[] {
  const [pointed, setPointed] = useState<string>();
  const [focused, setFocused] = useState<string>();
  useEffect(() => {
    const listening = new AbortController();
    let timer: number | undefined;
    const on = <Name extends keyof DocumentEventMap>(name: Name, note: (event: DocumentEventMap[Name]) => void): void =>
      document.addEventListener(
        name,
        (event) => {
          note(event);
          clearTimeout(timer);
          timer = window.setTimeout(() => {
            setPointed(undefined);
            setFocused(undefined);
          }, ABANDONED_MS);
        },
        { signal: listening.signal },
      );
    on("pointermove", (event) => setPointed(event.pointerType === "touch" ? undefined : runIdAt(event.target)));
    on("pointerout", (event) => setPointed((before) => before && runIdAt(event.relatedTarget)));
    on("focusin", (event) => setFocused(runIdAt(event.target)));
    on("focusout", (event) => setFocused(runIdAt(event.relatedTarget)));
    // Who types a filter or picks an order means the tiles to move, wherever the pointer was left.
    on("input", () => setPointed(undefined));
    on("keydown", (event) => setFocused(runIdAt(event.target)));
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, []);
  return [pointed, focused].filter((id) => id !== undefined);
}
