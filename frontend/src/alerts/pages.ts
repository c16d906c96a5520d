import { Bell } from "lucide-react";
import { lazy } from "react";
import type { PageEntry } from "../shell/pages";

const AlertsPage = lazy(async () => ({ default: (await import("./AlertsPage")).AlertsPage }));

export const pages: readonly PageEntry[] = [
  { path: "/alerts", component: AlertsPage, nav: { label: "Alerts", icon: Bell, order: 80 } },
];
