import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import type { Layout, Session } from "../api/wire.gen";
import { changeSession, sessionPath } from "../sessions/api";

export interface Arranger {
  layout: Layout;
  /** Changes the layout at once, and saves it. */
  arrange: (change: (layout: Layout) => Layout) => void;
  /** Changes it only on the screen, as during a drag. The next arrange saves that too. */
  preview: (change: (layout: Layout) => Layout) => void;
  error: Error | null;
}

/** A session's layout. What one who only looks does to it stays in their browser. */
export function useLayout(session: Session, mayAct: boolean): Arranger {
  const [unsaved, setUnsaved] = useState<Layout>();
  const latest = useRef(session.layout);
  const layout = unsaved ?? session.layout;
  latest.current = layout;
  const save = useMutation({
    mutationFn: (body: Layout) => changeSession(sessionPath(session.id, "layout"), { method: "PUT", body }),
    scope: { id: `layout ${session.id}` },
    // The session, as it was read again, reaches this component a moment later.
    onSuccess: (_, saved) => void setTimeout(() => setUnsaved((now) => (now === saved ? undefined : now)), 100),
  });
  const preview = (change: (layout: Layout) => Layout): void => {
    latest.current = change(latest.current);
    setUnsaved(latest.current);
  };
  const arrange = (change: (layout: Layout) => Layout): void => {
    preview(change);
    if (mayAct) save.mutate(latest.current);
  };
  return { layout, arrange, preview, error: save.error };
}
