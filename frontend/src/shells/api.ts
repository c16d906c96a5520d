import { api } from "../api/http";
import type { Run, TerminalRequest } from "../api/wire.gen";
import { workspacePath } from "../workspaces/api";

export const MAX_TERMINALS = 8;

export function openTerminal(workspace: string, request: TerminalRequest = {}): Promise<Run> {
  return api<Run>(workspacePath(workspace, "terminals"), { method: "POST", body: request });
}

/** The caller's own, the oldest first. */
export function listTerminals(workspace: string, signal?: AbortSignal): Promise<Run[]> {
  return api<Run[]>(workspacePath(workspace, "terminals"), { signal });
}

export function closeTerminal(terminal: string): Promise<Run> {
  return api<Run>(`/runs/${encodeURIComponent(terminal)}/stop`, { method: "POST" });
}
