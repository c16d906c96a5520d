import type { ReactNode } from "react";
import type { Project } from "../api/wire.gen";
import { NewAppButton } from "../apps/NewAppButton";
import type { ProjectTab } from "../projects/project";
import { NewChatButton } from "./NewChatButton";
import { SessionList } from "./SessionList";

export const tab: ProjectTab = { slug: "sessions", label: "Sessions", order: 20, component: ProjectSessions };

function ProjectSessions({ project }: { project: Project }): ReactNode {
  return (
    <>
      <div className="row">
        <NewChatButton project={project.name} />
        <NewAppButton project={project.name} />
      </div>
      <SessionList project={project.name} />
    </>
  );
}
