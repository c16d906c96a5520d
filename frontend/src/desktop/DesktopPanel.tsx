import { ClipboardPaste, ExternalLink } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Absent, Panel } from "../inside/Panel";
import { IconButton } from "../ui/Button";
import { Checkbox } from "../ui/fields";
import { workspacePath } from "../workspaces/api";
import { useViewer } from "./useViewer";
import "./desktop.css";

/** A workspace's screen, to watch and to control. */
export function DesktopPanel({ workspace, fullPage }: { workspace: string; fullPage?: boolean }): ReactNode {
  const hostRef = useRef<HTMLDivElement>(null);
  const { rfb, error } = useViewer(workspace, hostRef);
  const [viewOnly, setViewOnly] = useState(false);
  useEffect(() => {
    if (rfb) rfb.viewOnly = viewOnly;
  }, [rfb, viewOnly]);

  const bar = (
    <>
      <span className="inside-lead muted truncate">Programs that you start in a terminal open here.</span>
      <Checkbox label="View only" value={viewOnly} onChange={setViewOnly} />
      <IconButton
        label="Send your clipboard to the desktop"
        icon={ClipboardPaste}
        disabled={!rfb || viewOnly || !isSecureContext}
        // It fails only if the person tells the browser not to allow it.
        onClick={() => navigator.clipboard.readText().then((text) => rfb?.clipboardPasteFrom(text), console.warn)}
      />
      {!fullPage && (
        <a
          className="button quiet"
          href={`/dashboard${workspacePath(workspace, "desktop")}`}
          target="_blank"
          rel="noopener"
          aria-label="Open in a new tab"
          title="Open in a new tab"
        >
          <ExternalLink aria-hidden />
        </a>
      )}
    </>
  );
  return (
    <Panel label="Desktop" bar={bar}>
      {!rfb && <Absent what="desktop" error={error ?? null} />}
      <div ref={hostRef} className="desktop-screen" data-connected={Boolean(rfb)} />
    </Panel>
  );
}
