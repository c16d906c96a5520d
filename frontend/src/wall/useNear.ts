import { type RefObject, useLayoutEffect, useState } from "react";

/** How many rows beyond the view count as near, on each side. */
const MARGIN_ROWS = 1;

/** The first row of a grid that is in or near its scroller's view, and the first after those. Its rows are of one height. */
export function useNear(ref: RefObject<HTMLElement | null>, rows: number): [from: number, to: number] {
  const [from, setFrom] = useState(0);
  const [to, setTo] = useState(0);
  useLayoutEffect(() => {
    const grid = ref.current;
    const scroller = grid?.parentElement;
    if (!grid || !scroller) return;
    let rowHeight = 0;
    let view = 0;
    const follow = (): void => {
      const top = scroller.scrollTop;
      setFrom(Math.floor(top / rowHeight) - MARGIN_ROWS);
      setTo(Math.ceil((top + view) / rowHeight) + MARGIN_ROWS);
    };
    const measure = (): void => {
      rowHeight = Math.max(1, grid.offsetHeight / rows);
      view = scroller.clientHeight;
      follow();
    };
    measure();
    const resizes = new ResizeObserver(measure);
    resizes.observe(grid);
    resizes.observe(scroller);
    scroller.addEventListener("scroll", follow, { passive: true });
    return () => {
      resizes.disconnect();
      scroller.removeEventListener("scroll", follow);
    };
  }, [ref, rows]);
  return [from, to];
}
