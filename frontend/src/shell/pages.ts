import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";

/** A route. A folder adds its own by exporting `pages` from a file named pages.ts or pages.tsx. */
export interface PageEntry {
  /** A wouter pattern below /dashboard, such as "/missions/:id". */
  path: string;
  component: ComponentType;
  /** Puts the page in the sidebar, lowest `order` first; with `operator`, in the operator's alone. */
  nav?: { label: string; icon: LucideIcon; order: number; badge?: ComponentType; operator?: boolean };
}

const folders = import.meta.glob<readonly PageEntry[]>("../*/pages.{ts,tsx}", { eager: true, import: "pages" });

export const allPages: readonly PageEntry[] = Object.values(folders).flat();
