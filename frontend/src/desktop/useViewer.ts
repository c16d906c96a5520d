import type RFB from "@novnc/novnc";
import { type RefObject, useEffect, useState } from "react";
import { api, apiUrl } from "../api/http";
import { REFRESH_MS, socketUrl } from "../inside/paths";
import { workspacePath } from "../workspaces/api";

export interface Viewer {
  /** Set while it is connected. */
  rfb?: RFB;
  /** Why the desktop did not start, the last time that it was tried. */
  error?: Error;
}

/** Shows a workspace's desktop in an element, and connects again whenever that has failed or broken. */
export function useViewer(workspace: string, hostRef: RefObject<HTMLElement | null>): Viewer {
  const [viewer, setViewer] = useState<Viewer>({});
  useEffect(() => {
    const route = workspacePath(workspace, "desktop");
    const closed = new AbortController();
    const { signal } = closed;
    let connected: RFB | undefined;
    let timer = 0;
    const retry = (error?: Error): void => {
      connected = undefined;
      if (signal.aborted) return;
      setViewer({ error });
      timer = window.setTimeout(connect, REFRESH_MS);
    };
    async function connect(): Promise<void> {
      try {
        const [noVNC] = await Promise.all([import("@novnc/novnc"), api(route, { method: "POST", signal })]);
        if (signal.aborted || !hostRef.current) return;
        const rfb = new noVNC.default(hostRef.current, socketUrl(apiUrl(route)));
        connected = rfb;
        rfb.scaleViewport = true;
        rfb.background = "transparent";
        rfb.addEventListener("connect", () => setViewer({ rfb }));
        rfb.addEventListener("disconnect", () => retry());
      } catch (error) {
        retry(error as Error);
      }
    }
    void connect();
    return () => {
      closed.abort();
      clearTimeout(timer);
      connected?.disconnect();
      setViewer({});
    };
  }, [workspace, hostRef]);
  return viewer;
}
