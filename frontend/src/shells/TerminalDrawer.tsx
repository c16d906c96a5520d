import { ChevronDown } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useEffectEvent, useRef, useState } from "react";
import { useMay } from "../api/me";
import { IconButton } from "../ui/Button";
import { Loading } from "../ui/states";
import "./shells.css";

const TerminalTabs = lazy(async () => ({ default: (await import("./TerminalTabs")).TerminalTabs }));

/** The terminals of a workspace at the foot of a page. Ctrl+` shows and hides them, and a reload keeps them so. */
export function TerminalDrawer({ workspace }: { workspace: string }): ReactNode {
  const mayAct = useMay("act");
  const storageKey = `runwall.drawer.${workspace}`;
  const [open, setOpen] = useState(() => sessionStorage.getItem(storageKey) === "true");
  const focusBefore = useRef<Element | null>(null);

  const toggle = (): void => {
    if (!open) focusBefore.current = document.activeElement;
    else if (focusBefore.current instanceof HTMLElement) focusBefore.current.focus();
    sessionStorage.setItem(storageKey, String(!open));
    setOpen(!open);
  };
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (!mayAct || !event.ctrlKey || event.code !== "Backquote") return;
    event.preventDefault();
    toggle();
  });
  useEffect(() => {
    addEventListener("keydown", onKey, { capture: true });
    return () => removeEventListener("keydown", onKey, { capture: true });
  }, []);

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
