import { useSyncExternalStore } from "react";
import { navigate } from "wouter/use-browser-location";

const navigationEvents = ["popstate", "pushState", "replaceState"]; // wouter sends the last two

function subscribe(onChange: () => void): () => void {
  for (const name of navigationEvents) addEventListener(name, onChange);
  return () => {
    for (const name of navigationEvents) removeEventListener(name, onChange);
  };
}

/** One parameter of the address, or null if it has none of that name. */
export function useParam(name: string): string | null {
  return useSyncExternalStore(subscribe, () => new URLSearchParams(location.search).get(name));
}

/** The present query with some parameters changed; those that are null or empty are taken out. */
export function queryWith(changes: Record<string, string | null>): string {
  const params = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return params.size > 0 ? `?${params}` : "";
}

/** Changes parameters of the address, in place unless `push` asks for an entry that Back returns from. */
export function setParams(changes: Record<string, string | null>, { push = false } = {}): void {
  navigate(location.pathname + queryWith(changes), { replace: !push });
}
