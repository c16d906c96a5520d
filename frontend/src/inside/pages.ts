import { lazy } from "react";
import type { PageEntry } from "../shell/pages";

const component = lazy(async () => ({ default: (await import("./InsidePage")).InsidePage }));

// They win over the tabs of a workspace's own page, because folders are taken in the order of their names.
export const pages: readonly PageEntry[] = ["terminal", "files", "ports", "desktop"].map((way) => ({
  path: `/workspaces/:id/${way}`,
  component,
}));
