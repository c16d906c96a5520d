import {
  type InfiniteData,
  keepPreviousData,
  type UseInfiniteQueryResult,
  useInfiniteQuery,
} from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, type Query } from "../api/http";
import { Button } from "../ui/Button";

type Pages<Page> = UseInfiniteQueryResult<InfiniteData<Page>>;

/**
 * Reads a route that answers in pages. The last answer stays until the next has come.
 * While only the first page is shown, it is read again after the milliseconds that `refresh` gives for it.
 */
export function usePages<Page extends { next?: string }>(
  path: string,
  query: Query,
  refresh: (first: Page) => number | false,
): Pages<Page> {
  return useInfiniteQuery({
    queryKey: ["pages", path, query],
    queryFn: ({ pageParam, signal }) => api<Page>(path, { query: { ...query, page: pageParam }, signal }),
    initialPageParam: "",
    getNextPageParam: (last: Page) => last.next,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => {
      const [first, second] = state.data?.pages ?? [];
      return first !== undefined && second === undefined && refresh(first);
    },
  });
}

export function MorePages<Page>({ pages }: { pages: Pages<Page> }): ReactNode {
  return (
    pages.hasNextPage && (
      <Button className="more-pages" disabled={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
        Show older
      </Button>
    )
  );
}
