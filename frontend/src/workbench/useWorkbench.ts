import { useRef } from "react";
import type { Arranger } from "../panes/useLayout";
import { useKeyDown } from "../ui/keys";

const onMac = /Mac|iPhone|iPad/.test(navigator.platform);

export const WORKBENCH_KEYS: string = onMac ? "Cmd+Option+B" : "Ctrl+Alt+B";

export interface Bench {
  /** The name of the open panel, or "" while the workbench is closed. */
  panel: string;
  show: (panel: string) => void;
  toggle: () => void;
}

/** Opens and closes the workbench, also by its keys, wherever the focus is. It is saved with the layout. */
export function useWorkbench({ layout, arrange }: Arranger): Bench {
  const panel = layout.workbench ?? "";
  const last = useRef("changes");
  const show = (workbench: string): void => {
    last.current = workbench || panel;
    arrange((now) => ({ ...now, workbench }));
  };
  const toggle = (): void => show(panel ? "" : last.current);
  const onKey = (event: KeyboardEvent): void => {
    // By its place, since Option+B types another letter. AltGr reports itself as Ctrl+Alt on Windows, and is for typing.
    if (event.code !== "KeyB" || !event.altKey || !(onMac ? event.metaKey : event.ctrlKey)) return;
    if (!onMac && event.getModifierState("AltGraph")) return;
    event.preventDefault();
    event.stopPropagation();
    toggle();
  };
  useKeyDown(onKey, { capture: true });
  return { panel, show, toggle };
}
