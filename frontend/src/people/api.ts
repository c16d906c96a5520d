import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, type RequestOptions } from "../api/http";
import { queryClient } from "../api/queries";

export function usePeople<T>(path: string): UseQueryResult<T[]> {
  return useQuery({ queryKey: ["people", path], queryFn: ({ signal }) => api<T[]>(path, { signal }) });
}

/** Calls a route, and has the lists of people read again. */
export async function change<T>(path: string, options: RequestOptions): Promise<T> {
  const answer = await api<T>(path, options);
  await queryClient.invalidateQueries({ queryKey: ["people"] });
  return answer;
}
