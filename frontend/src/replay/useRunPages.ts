import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api } from "../api/http";
import type { Run } from "../api/wire.gen";

interface Pages<Page> {
  pages: readonly Page[] | undefined;
  /** Whether the run has events that no page has reached. */
  behind: boolean;
  error: Error | null;
  retry: () => unknown;
}

/** Reads one of a run's paged routes from the start, and on as the run grows, for as long as `wanted` agrees. */
export function useRunPages<Page extends { next: number }>(
  run: Run,
  route: "timeline" | "transcript",
  wanted: (pages: readonly Page[]) => boolean,
): Pages<Page> {
  const { data, error, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["run", run.id, route],
    queryFn: ({ pageParam, signal }) => api<Page>(`/runs/${run.id}/${route}`, { query: { after: pageParam }, signal }),
    initialPageParam: 0,
    getNextPageParam: (page) => page.next,
    staleTime: Infinity,
    gcTime: 0,
    structuralSharing: false,
  });
  const pages = data?.pages;
  const next = pages?.at(-1)?.next ?? Infinity;
  const due = pages !== undefined && next < run.seq && !isFetching && !error && wanted(pages);
  useEffect(() => {
    if (due) void fetchNextPage();
  }, [due, pages, fetchNextPage]);
  return { pages, behind: next < run.seq, error, retry: fetchNextPage };
}
