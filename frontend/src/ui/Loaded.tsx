import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Pending } from "./states";

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  what?: string;
  children: (data: T) => ReactNode;
}

/** Shows what a query has brought, or why it has not. */
export function Loaded<T>({ query: { data, error, refetch }, what, children }: LoadedProps<T>): ReactNode {
  return data === undefined ? <Pending what={what} error={error} retry={refetch} /> : children(data);
}
