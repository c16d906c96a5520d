import { Container, Plus, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Project, Workspace } from "../api/wire.gen";
import { useMayActIn } from "../projects/project";
import { Button } from "../ui/Button";
import { Select, TextField } from "../ui/fields";
import { capitalize, formatCount } from "../ui/format";
import { Page } from "../ui/Page";
import { setParams, useParam } from "../ui/params";
import { Empty, Pending } from "../ui/states";
import { useSnapshots, useWorkspaces } from "./api";
import { arrange, filters } from "./arrange";
import { CreateDialog } from "./CreateDialog";
import { Figures } from "./Figures";
import { SnapshotTable } from "./SnapshotTable";
import { WorkspaceTable } from "./WorkspaceTable";

const sorts = [
  { value: "", label: "Recent activity" },
  { value: "newest", label: "Newest" },
  { value: "name", label: "Name" },
];

export function WorkspacesPage(): ReactNode {
  return (
    <Page title="Workspaces" summary="Long-lived sandboxes, of all projects">
      <Workspaces />
    </Page>
  );
}

export function ProjectWorkspaces({ project }: { project: Project }): ReactNode {
  return <Workspaces project={project.name} />;
}

function Workspaces({ project }: { project?: string }): ReactNode {
  const list = useWorkspaces(project);
  const snapshots = useSnapshots(project).data;
  const [creating, setCreating] = useState(false);
  const create = useMayActIn(project) && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      Create workspace
    </Button>
  );
  const all = list.data;
  if (!all) return <Pending what="workspaces" error={list.error} retry={list.refetch} />;
  const count = (status: string): number => all.filter((workspace) => workspace.status === status).length;
  return (
    <>
      <Figures
        figures={{
          Running: count("running"),
          Starting: count("starting"),
          Total: all.length,
          Snapshots: formatCount(snapshots?.length),
        }}
      />
      {all.length > 0 ? (
        <Arranged all={all} project={project} create={create} />
      ) : (
        <Empty icon={Container} title="No workspaces yet">
          <p>A workspace is a sandbox that stays: people and agents work in it on the same files.</p>
          {create}
        </Empty>
      )}
      {snapshots && snapshots.length > 0 && (
        <section className="stack">
          <h2>Snapshots</h2>
          <SnapshotTable snapshots={snapshots} />
        </section>
      )}
      {creating && <CreateDialog project={project} onClose={() => setCreating(false)} />}
    </>
  );
}

function Arranged({ all, project, create }: { all: Workspace[]; project?: string; create: ReactNode }): ReactNode {
  const filter = useParam("status") ?? "all";
  const search = useParam("q") ?? "";
  const sort = useParam("sort") ?? "";
  const shown = arrange(all, filter, search, sort);
  return (
    <>
      <div className="row workspace-toolbar">
        <fieldset className="workspace-filters" aria-label="Status">
          {Object.keys(filters).map((status) => (
            <Button key={status} aria-pressed={status === filter} onClick={() => setParams({ status })}>
              {capitalize(status)}
            </Button>
          ))}
        </fieldset>
        <TextField
          type="search"
          label="Search by name or id"
          layout="bare"
          placeholder="Search by name or id"
          value={search}
          onChange={(q) => setParams({ q })}
        />
        <Select label="Sort" layout="inline" options={sorts} value={sort} onChange={(sort) => setParams({ sort })} />
        {create}
      </div>
      {shown.length > 0 ? (
        <WorkspaceTable workspaces={shown} project={project} />
      ) : (
        <Empty icon={SearchX} title="No workspace matches">
          <Button onClick={() => setParams({ status: null, q: null })}>Show all</Button>
        </Empty>
      )}
    </>
  );
}
