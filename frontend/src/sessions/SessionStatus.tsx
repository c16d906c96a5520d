import type { ReactNode } from "react";
import type { Session } from "../api/wire.gen";
import { capitalize } from "../ui/format";

const dots: Record<string, string> = { working: "ok pulsing", idle: "ok", paused: "hollow" };

export function SessionStatus({ session }: { session: Session }): ReactNode {
  return (
    <span className="status" title={capitalize(session.detail)}>
      <span className={`dot ${dots[session.status] ?? ""}`} />
      {capitalize(session.status)}
    </span>
  );
}
