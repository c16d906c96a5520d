import { FolderKanban } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { useMay } from "../api/me";
import { Page } from "../ui/Page";
import { Empty, Notice, Pending } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { type ProjectTab, projectPath, useMayActIn, useProjects } from "./project";

const folders = import.meta.glob<ProjectTab>("../*/projectTab.{ts,tsx}", { eager: true, import: "tab" });

export function ProjectPage(): ReactNode {
  const params = useParams<{ name: string; tab?: string }>();
  const projects = useProjects();
  const project = projects.data?.find(({ name }) => name === params.name);
  const member = useMayActIn(params.name);
  const outsider = useMay("act") && !member;
  const tabs = Object.values(folders).sort((a, b) => a.order - b.order);
  const open = tabs.find(({ slug }) => slug === params.tab) ?? tabs[0];
  return (
    <Page title={params.name} summary={project?.description}>
      {project && open ? (
        <>
          <Tabs
            label="Project"
            tabs={tabs.map((tab) => ({
              href: projectPath(project.name, tab.slug),
              label: tab.label,
              current: tab === open,
            }))}
          />
          {outsider && <Notice>You can look, but only members act here. Ask {project.owner} to add you.</Notice>}
          <open.component project={project} />
        </>
      ) : projects.data ? (
        <Empty icon={FolderKanban} title="There is no such project">
          <Link href="/projects">See all projects</Link>
        </Empty>
      ) : (
        <Pending what="the project" error={projects.error} retry={projects.refetch} />
      )}
    </Page>
  );
}
