import { lazy } from "react";
import type { ProjectTab } from "../projects/project";

const component = lazy(async () => ({ default: (await import("./WorkspacesPage")).ProjectWorkspaces }));

export const tab: ProjectTab = { slug: "workspaces", label: "Workspaces", order: 10, component };
