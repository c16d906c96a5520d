/** The share of a frame that terminals may take. Those left over go first in the next one. */
const BUDGET_MS = 4;

const due = new Set<() => void>();
let requested = false;

/** Calls `paint` in a coming frame, once, however often it is asked for. */
export function requestPaint(paint: () => void): void {
  due.add(paint);
  if (requested) return;
  requested = true;
  requestAnimationFrame(paintFrame);
}

export function cancelPaint(paint: () => void): void {
  due.delete(paint);
}

function paintFrame(): void {
  requested = false;
  const deadline = performance.now() + BUDGET_MS;
  for (const paint of due) {
    if (performance.now() > deadline) {
      requestPaint(paint);
      return;
    }
    due.delete(paint);
    paint();
  }
}
