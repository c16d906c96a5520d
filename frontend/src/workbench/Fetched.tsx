import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, type Query } from "../api/http";
import { conversationName, useScreen } from "../sessions/screen";
import { Chip } from "../ui/badges";
import { Pending } from "../ui/states";

const [WORKING_MS, RESTING_MS] = [2000, 10_000];

interface FetchedProps<T> {
  path: string;
  query?: Query;
  children: (data: T) => ReactNode;
}

/** A panel's data, read again often while an agent works, and at once when it has done. */
export function Fetched<T>({ path, query, children }: FetchedProps<T>): ReactNode {
  const { session } = useScreen();
  const { data, error, refetch } = useQuery({
    queryKey: ["workbench", path, query, session.active_at],
    queryFn: ({ signal }) => api<T>(path, { query, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: session.status === "working" ? WORKING_MS : RESTING_MS,
  });
  if (data !== undefined) return children(data);
  return <Pending error={error} retry={refetch} />;
}

/** Says whose a thing is, in a session that has several conversations. */
export function Whose({ conversation }: { conversation: string }): ReactNode {
  const { session } = useScreen();
  return session.conversations.length > 1 && <Chip>{conversationName(session, conversation)}</Chip>;
}
