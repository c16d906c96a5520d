import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { isTemporary, statusOf } from "./http";

export const meKey = ["me"] as const;

/** Asks again who is signed in, which leads to the signed-out page if nobody is. */
export function recheckSignIn(): void {
  void queryClient.invalidateQueries({ queryKey: meKey }, { cancelRefetch: false });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // A server on this machine answers whether or not the browser thinks that it is online.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && isTemporary(error) },
    mutations: { networkMode: "always" },
  },
});

function noticeSignOut(error: Error): void {
  if (statusOf(error) === 401) recheckSignIn();
}
