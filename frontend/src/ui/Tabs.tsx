import type { ReactNode } from "react";
import { Link } from "wouter";
import "./tabs.css";

export interface TabLink {
  href: string;
  label: ReactNode;
  current: boolean;
}

/** The parts of a page, each at an address of its own. */
export function Tabs({ label, tabs }: { label: string; tabs: readonly TabLink[] }): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
