/** The ways into a workspace, each of which has a page of its own. */
export type Way = "terminal" | "files" | "ports" | "desktop";

/** Those who only look can read files, and nothing more. */
export function waysFor(mayAct: boolean): readonly Way[] {
  return mayAct ? ["terminal", "files", "ports", "desktop"] : ["files"];
}

/** The address of a WebSocket, from that of its route. */
export function socketUrl(route: string): string {
  return location.origin.replace(/^http/, "ws") + route;
}

/** How often a panel that is on screen looks for changes. */
export const REFRESH_MS = 3000;
