import { type RefObject, useEffect, useState } from "react";
import { scrolling } from "./scrolling";

/** A tile that only passes through the view, in a quick scroll, asks for nothing. */
const DWELL_MS = 60;

const watchers = new Map<Element, (seen: boolean) => void>();
let observer: IntersectionObserver | undefined;

/** Whether any of an element is in sight. */
export function useSeen(ref: RefObject<Element | null>): boolean {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const element = ref.current;
    if (!element) return;
    let timer: number | undefined;
    watchers.set(element, (inSight) => {
      clearTimeout(timer);
      timer = window.setTimeout(() => setSeen(inSight), inSight && scrolling.get() ? DWELL_MS : 0);
    });
    observer ??= new IntersectionObserver((entries) => {
      for (const entry of entries) watchers.get(entry.target)?.(entry.isIntersecting);
    });
    observer.observe(element);
    return () => {
      clearTimeout(timer);
      observer?.unobserve(element);
      watchers.delete(element);
    };
  }, [ref]);
  return seen;
}
