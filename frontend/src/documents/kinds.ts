import { FileText, ListChecks, type LucideIcon, Table2 } from "lucide-react";

export const pageKinds: Record<string, { label: string; icon: LucideIcon; ending: string }> = {
  markdown: { label: "Document", icon: FileText, ending: ".md" },
  tasks: { label: "Task list", icon: ListChecks, ending: ".md" },
  sheet: { label: "Sheet", icon: Table2, ending: ".csv" },
};
