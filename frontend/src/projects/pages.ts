import { FolderKanban } from "lucide-react";
import type { PageEntry } from "../shell/pages";
import { ProjectPage } from "./ProjectPage";
import { ProjectsPage } from "./ProjectsPage";

export const pages: readonly PageEntry[] = [
  { path: "/projects", component: ProjectsPage, nav: { label: "Projects", icon: FolderKanban, order: 16 } },
  { path: "/projects/:name/:tab?", component: ProjectPage },
];
