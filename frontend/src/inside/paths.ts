/** The ways into a workspace, each of which has a page of its own. */
export type Way = "terminal" | "files" | "ports" | "desktop";

/** Those who only look can read files, and nothing more. */
export function waysFor(mayAct: boolean): readonly Way[] {
  return mayAct ? ["terminal", "files", "ports", "desktop"] : ["files"];
}

export function wayPath(workspace: string, way: Way): string {
  return `/workspaces/${encodeURIComponent(workspace)}/${way}`;
}

/** A route of the API beneath a workspace. */
export function insideRoute(workspace: string, rest: string): string {
  return `/workspaces/${encodeURIComponent(workspace)}/${rest}`;
}

/** The address of a WebSocket, from that of its route. */
export function socketUrl(route: string): string {
  return location.origin.replace(/^http/, "ws") + route;
}

/** How often a panel that is on screen looks for changes. */
export const REFRESH_MS = 3000;
