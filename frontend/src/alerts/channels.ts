import { api, type RequestOptions } from "../api/http";
import { queryClient } from "../api/queries";

export const channelsKey = ["alerts"] as const;

export const causes = [
  { value: "failed", short: "Failures", label: "A run fails" },
  { value: "attention", short: "Needs a person", label: "A run needs a person" },
  { value: "budget", short: "Over budget", label: "A run passes its budget" },
] as const;

/** Calls a route below /alerts, and reads the channels again however that went: a failure is part of their state. */
export async function changeChannel<T = void>(path: string, options: RequestOptions): Promise<T> {
  try {
    return await api<T>(`/alerts/${path}`, options);
  } finally {
    await queryClient.invalidateQueries({ queryKey: channelsKey });
  }
}
