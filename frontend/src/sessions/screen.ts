import { createContext, useContext } from "react";
import type { Account, Session, Workspace } from "../api/wire.gen";

/** What every pane and panel of a session's screen knows. */
export interface Screen {
  session: Session;
  /** Undefined until the session has one, and that has been read. */
  workspace: Workspace | undefined;
  /** That of who pays for the session, once it has been read. */
  account: Account | undefined;
  mayAct: boolean;
}

export const ScreenContext = createContext<Screen | null>(null);

export function useScreen(): Screen {
  const screen = useContext(ScreenContext);
  if (!screen) throw new Error("useScreen was called outside a session's screen");
  return screen;
}

/** A conversation's agent, with its number where the session has several with that agent. */
export function conversationName(session: Session, id: string): string {
  const agent = session.conversations.find((talk) => talk.id === id)?.agent ?? "";
  return session.conversations.filter((talk) => talk.agent === agent).length > 1 ? `${agent} ${id}` : agent;
}
