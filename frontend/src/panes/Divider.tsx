import { type PointerEvent, type ReactNode, useRef } from "react";

const KEY_STEP = 24;

interface DividerProps {
  label: string;
  orientation: "vertical" | "horizontal";
  /** Where it stands in its parent, from 0 to 1. */
  position: number;
  /** `room` is the parent's size in that direction. */
  onMove: (pixels: number, room: number) => void;
  onDone: () => void;
}

/** A border between two parts of the screen, to drag or to move with the arrow keys. */
export function Divider({ label, orientation, position, onMove, onDone }: DividerProps): ReactNode {
  const last = useRef<number>(undefined);
  const vertical = orientation === "vertical";
  const placeOf = (event: PointerEvent): number => (vertical ? event.clientX : event.clientY);
  const move = ({ parentElement }: Element, pixels: number): void =>
    onMove(pixels, (vertical ? parentElement?.clientWidth : parentElement?.clientHeight) || 1);
  return (
    <hr
      className="divider"
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={Math.round(100 * position)}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        last.current = placeOf(event);
      }}
      onPointerMove={(event) => {
        if (last.current === undefined) return;
        move(event.currentTarget, placeOf(event) - last.current);
        last.current = placeOf(event);
      }}
      onLostPointerCapture={() => {
        last.current = undefined;
        onDone();
      }}
      onKeyDown={(event) => {
        const way = (vertical ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"]).indexOf(event.key);
        if (way < 0) return;
        event.preventDefault();
        move(event.currentTarget, way === 0 ? -KEY_STEP : KEY_STEP);
        onDone();
      }}
    />
  );
}
