import { ChevronDown } from "lucide-react";
import { lazy, type ReactNode, Suspense, useRef, useState } from "react";
import { useMay } from "../api/me";
import { IconButton } from "../ui/Button";
import { useKeyDown } from "../ui/keys";
import { Loading } from "../ui/states";
import { recall, remember } from "../ui/storage";
import "./shells.css";

const TerminalTabs = lazy(async () => ({ default: (await import("./TerminalTabs")).TerminalTabs }));

/** The terminals of a workspace at the foot of a page. Ctrl+` shows and hides them, and a reload keeps them so. */
export function TerminalDrawer({ workspace }: { workspace: string }): ReactNode {
  const mayAct = useMay("act");

  const [open, setOpen] = useState(() => recall("sessionStorage", `drawer.${workspace}`) === "true");
  const focusBefore = useRef<Element | null>(null);

  const toggle = (): void => {
    if (!open) focusBefore.current = document.activeElement;
    else if (focusBefore.current instanceof HTMLElement) focusBefore.current.focus();
    remember("sessionStorage", `drawer.${workspace}`, String(!open));
    setOpen(!open);
  };
  const onKey = (event: KeyboardEvent): void => {
    if (!mayAct || !event.ctrlKey || event.code !== "Backquote") return;
    event.preventDefault();
    toggle();
  };
  useKeyDown(onKey, { capture: true });

  if (!open || !mayAct) return null;
  return (
    <div className="terminal-drawer">
      <Suspense fallback={<Loading what="terminals" />}>
        <TerminalTabs
          workspace={workspace}
          extra={<IconButton label="Hide the terminals (Ctrl+`)" icon={ChevronDown} onClick={toggle} />}
        />
      </Suspense>
    </div>
  );
}
