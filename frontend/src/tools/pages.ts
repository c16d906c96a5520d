import { Wrench } from "lucide-react";
import type { PageEntry } from "../shell/pages";
import { ToolPage, ToolsPage } from "./ToolsPage";

export const pages: readonly PageEntry[] = [
  { path: "/tools", component: ToolsPage, nav: { label: "Tools", icon: Wrench, order: 40 } },
  { path: "/tools/:name", component: ToolPage },
];
