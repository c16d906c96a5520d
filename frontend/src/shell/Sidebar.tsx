import { useMutation } from "@tanstack/react-query";
import { LogOut, SunMoon } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/http";
import { useMe } from "../api/me";
import { IconButton } from "../ui/Button";
import { ErrorNotice } from "../ui/states";
import { Logo } from "./Logo";
import { allPages } from "./pages";
import { toggleTheme } from "./theme";

const entries = allPages.flatMap(({ path, nav }) => (nav ? [{ path, ...nav }] : [])).sort((a, b) => a.order - b.order);

export function Sidebar(): ReactNode {
  const me = useMe();
  const shown = entries.filter((entry) => me.operator || !entry.operator);
  const [here] = useLocation();
  const signOut = useMutation({
    mutationFn: () => api("/sign-out", { method: "POST" }),
    onSuccess: () => location.reload(),
  });
  return (
    <nav className="sidebar" aria-label="Main">
      <Logo />
      <ul>
        {shown.map((entry) => (
          <li key={entry.path}>
            <Link href={entry.path} aria-current={`${here}/`.startsWith(`${entry.path}/`) ? "page" : undefined}>
              <entry.icon aria-hidden />
              <span>{entry.label}</span> {entry.badge && <entry.badge />}
            </Link>
          </li>
        ))}
      </ul>
      <ErrorNotice error={signOut.error} />
      <div className="sidebar-account">
        <div className="truncate" title={`${me.user}, ${me.role} of ${me.tenant}`}>
          <div className="truncate">{me.user}</div>
          <div className="truncate muted">{me.tenant}</div>
        </div>
        <IconButton label="Switch theme" icon={SunMoon} onClick={toggleTheme} />
        <IconButton label="Sign out" icon={LogOut} onClick={() => signOut.mutate()} />
      </div>
    </nav>
  );
}
