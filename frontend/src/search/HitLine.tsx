import type { ReactNode } from "react";
import type { SearchHit } from "../api/wire.gen";
import { formatOffset } from "../ui/format";
import "./search.css";

/** How many characters are shown before a match, so that it is never pushed out of sight. */
const lead = 60;

/** A hit's time and its line, with the match marked. Its parent has the class "hit". */
export function HitLine({ hit }: { hit: SearchHit }): ReactNode {
  const characters = [...hit.line];
  const part = (from: number, to?: number): string => characters.slice(from, to).join("");
  return (
    <>
      <span className="hit-offset">{formatOffset(hit.offset)}</span>
      <span className="hit-line">
        {hit.from > lead && "…"}
        {part(Math.max(0, hit.from - lead), hit.from)}
        <mark>{part(hit.from, hit.to)}</mark>
        {part(hit.to, hit.to + 4 * lead)}
        {characters.length > hit.to + 4 * lead && "…"}
      </span>
    </>
  );
}
