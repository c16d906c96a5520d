import { lazy } from "react";
import type { PageEntry } from "../shell/pages";

const component = lazy(async () => ({ default: (await import("./InsidePage")).InsidePage }));

export const pages: readonly PageEntry[] = ["terminal", "files", "ports", "desktop"].map((way) => ({
  path: `/workspaces/:id/${way}`,
  component,
}));
