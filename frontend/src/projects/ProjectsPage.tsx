import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/http";
import { useMay } from "../api/me";
import { queryClient } from "../api/queries";
import type { Project } from "../api/wire.gen";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/FormDialog";
import { TextField } from "../ui/fields";
import { DASH } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { projectPath, useProjects } from "./project";

const columns: Column<Project>[] = [
  { header: "Name", cell: (project) => <Link href={projectPath(project.name)}>{project.name}</Link> },
  { header: "Description", cell: (project) => project.description || DASH },
  { header: "Owner", cell: (project) => project.owner || DASH },
  { header: "Members", cell: (project) => project.members.join(", ") || "Everybody" },
  { header: "Agents", cell: (project) => project.agents.join(", ") || "All" },
];

export function ProjectsPage(): ReactNode {
  const projects = useProjects();
  const [creating, setCreating] = useState(false);
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New project
    </Button>
  );
  return (
    <Page
      title="Projects"
      summary="Agents, workspaces and sessions that belong together"
      actions={useMay("act") && create}
    >
      <Loaded query={projects} what="projects">
        {(all) => <Table label="Projects" columns={columns} rows={all} rowKey={(row) => row.name} />}
      </Loaded>
      {creating && <NewProject onClose={() => setCreating(false)} />}
    </Page>
  );
}

function NewProject({ onClose }: { onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [name, setName] = useState("");
  const [description, setDescription] = useState("");
  const create = async (): Promise<void> => {
    const project = await api<Project>("/projects", { method: "POST", body: { name: name.trim(), description } });
    await queryClient.invalidateQueries({ queryKey: ["projects"] });
    navigate(projectPath(project.name));
  };
  return (
    <FormDialog title="New project" action="Create" onSubmit={create} onClose={onClose}>
      <TextField label="Name" hint="Letters, digits, - and _" required value={name} onChange={setName} />
      <TextField label="Description" value={description} onChange={setDescription} />
    </FormDialog>
  );
}
