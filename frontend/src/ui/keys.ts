import { useEffect, useEffectEvent } from "react";

/** Whether a key press is meant for a field, or for the browser, rather than as a shortcut. */
function isTyping(event: KeyboardEvent): boolean {
  const inField = event.target instanceof Element && event.target.matches("input, textarea, select");
  return inField || event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Handles shortcuts while the component is mounted. `handle` returns whether it took the key. A key that an
 * element has already taken, by preventDefault, does not get here.
 */
export function useShortcuts(handle: (event: KeyboardEvent) => boolean): void {
  useKeyDown((event) => {
    if (!event.defaultPrevented && !isTyping(event) && handle(event)) event.preventDefault();
  });
}

/** Hears every key while the component is mounted, also in a field; with `capture`, before the element in focus does. */
export function useKeyDown(handle: (event: KeyboardEvent) => void, { capture = false } = {}): void {
  const onKey = useEffectEvent(handle);
  useEffect(() => {
    addEventListener("keydown", onKey, { capture });
    return () => removeEventListener("keydown", onKey, { capture });
  }, [capture]);
}
