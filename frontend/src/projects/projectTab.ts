import { ProjectSettings } from "./ProjectSettings";
import type { ProjectTab } from "./project";

export const tab: ProjectTab = { slug: "settings", label: "Members and agents", order: 90, component: ProjectSettings };
