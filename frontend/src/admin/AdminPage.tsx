import type { ReactNode } from "react";
import { PlansTab } from "../plans/PlansTab";
import { TabbedPage } from "../ui/TabbedPage";
import { Journal } from "./Journal";
import { SandboxesTab } from "./SandboxesTab";
import { SettingsTab } from "./SettingsTab";
import "./admin.css";

export function AdminPage(): ReactNode {
  const tabs = {
    Settings: <SettingsTab />,
    Sandboxes: <SandboxesTab />,
    Plans: <PlansTab />,
    Journal: <Journal path="/admin/journal" />,
  };
  return <TabbedPage title="Admin" base="/admin" tabs={tabs} />;
}
