import type { ReactNode } from "react";
import { Link } from "wouter";
import { runPath } from "../api/runs";
import type { SearchHit } from "../api/wire.gen";
import { Chip, ShortId, StatusBadge } from "../ui/badges";
import { formatTime } from "../ui/format";
import { HitLine } from "./HitLine";

type Hits = [SearchHit, ...SearchHit[]];

/** Groups hits that come latest first. The runs keep that order, and each run's lines are put in the order of reading. */
export function byRun(hits: readonly SearchHit[]): Hits[] {
  const runs = new Map<string, Hits>();
  for (const hit of hits) runs.set(hit.run, [hit, ...(runs.get(hit.run) ?? [])]);
  return [...runs.values()];
}

/** The lines of one run that hold `text`. */
export function RunHits({ hits, text }: { hits: Hits; text: string }): ReactNode {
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
            <Link
              className="hit mono"
              href={`${runPath(run, hit.offset)}&${new URLSearchParams({ find: text })}`}
              title={formatTime(hit.at)}
            >
              <HitLine hit={hit} />
            </Link>
          </li>
        ))}
      </ol>
    </div>
  );
}
