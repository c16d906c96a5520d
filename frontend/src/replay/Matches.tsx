import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../api/http";
import type { Run, SearchPage } from "../api/wire.gen";
import { HitLine } from "../search/HitLine";
import { useParam } from "../ui/params";

/** At most so many lines are quoted. */
const MAX_LINES = 20;

interface MatchesProps {
  run: Run;
  text: string;
  onSeek: (seconds: number) => void;
}

/**
 * The lines that a search found at the moment with which the run was opened. The screen alone may lack them: a line
 * can scroll away, or be cleared, in the very write that printed it.
 */
export function Matches({ run, text, onSeek }: MatchesProps): ReactNode {
  const [seconds] = useState(Number.parseFloat(useParam("t") ?? ""));
  const { data } = useQuery({
    queryKey: ["run", run.id, "matches", text, seconds],
    queryFn: ({ signal }) => {
      // Both the start and the bounds lose their microseconds in a Date.
      const moment = Date.parse(run.started_at ?? run.dispatched_at) + seconds * 1000;
      const [since, until] = [moment - 1, moment + 3].map((ms) => new Date(ms).toISOString());
      return api<SearchPage>("/search", { query: { q: text, text: run.id, since, until, limit: 1000 }, signal });
    },
    enabled: seconds >= 0,
    staleTime: Infinity,
  });
  const hits = data?.hits.filter((hit) => hit.run === run.id && hit.offset <= seconds).slice(0, MAX_LINES);
  if (!hits?.length) return null;
  return (
    <section className="matches" aria-label="Found here">
      <h2>Found here</h2>
      <div>
        {hits.reverse().map((hit, index) => (
          <button key={hits.length - index} type="button" className="hit mono" onClick={() => onSeek(hit.offset)}>
            <HitLine hit={hit} />
          </button>
        ))}
      </div>
    </section>
  );
}
