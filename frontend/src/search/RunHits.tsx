import type { ReactNode } from "react";
import { Link } from "wouter";
import { runPath } from "../api/runs";
import type { SearchHit } from "../api/wire.gen";
import { Chip, ShortId, StatusBadge } from "../ui/badges";
import { formatOffset, formatTime } from "../ui/format";

type Hits = [SearchHit, ...SearchHit[]];

/** How many characters are shown before a match, so that it is never pushed out of sight. */
const lead = 60;

/** Groups hits that come latest first. The runs keep that order, and each run's lines are put in the order of reading. */
export function byRun(hits: readonly SearchHit[]): Hits[] {
  const runs = new Map<string, Hits>();
  for (const hit of hits) runs.set(hit.run, [hit, ...(runs.get(hit.run) ?? [])]);
  return [...runs.values()];
}

export function RunHits({ hits }: { hits: Hits }): ReactNode {
  const [{ run, name, kind, status, at }] = hits;
  return (
    <div className="run-hits">
      <div className="row">
        <h2 className="truncate">{name}</h2>
        <Chip>{kind}</Chip>
        <StatusBadge status={status} />
        <span className="muted">
          <ShortId id={run} /> · {formatTime(at)}
        </span>
      </div>
      <ol aria-label={`Matches in ${name}`}>
        {hits.map((hit, index) => (
          <li key={hits.length - index}>
            <HitLine hit={hit} />
          </li>
        ))}
      </ol>
    </div>
  );
}

function HitLine({ hit }: { hit: SearchHit }): ReactNode {
  const characters = [...hit.line];
  const part = (from: number, to?: number): string => characters.slice(from, to).join("");
  // A link holds milliseconds. Rounded down, it would open just before the text appears.
  const seconds = Math.ceil(hit.offset * 1000) / 1000;
  return (
    <Link className="hit mono" href={runPath(hit.run, seconds)} title={formatTime(hit.at)}>
      <span className="hit-offset">{formatOffset(hit.offset)}</span>
      <span className="hit-line">
        {hit.from > lead && "…"}
        {part(Math.max(0, hit.from - lead), hit.from)}
        <mark>{part(hit.from, hit.to)}</mark>
        {part(hit.to, hit.to + 4 * lead)}
        {characters.length > hit.to + 4 * lead && "…"}
      </span>
    </Link>
  );
}
