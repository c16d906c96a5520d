import { type ReactNode, useState } from "react";
import { useMyProjects } from "../projects/project";
import { optionsOf, Select, TextField } from "../ui/fields";
import { useAgentNames } from "./api";

interface Chosen {
  project: string;
  agent: string;
  model: string;
}

/** The fields that any new session has, and what they say. The person chooses the project unless one is given. */
export function useSessionFields(given: string | undefined): [ReactNode, Chosen] {
  const [project, setProject] = useState(given ?? "");
  const [picked, setPicked] = useState("");
  const [model, setModel] = useState("");
  const agents = useAgentNames(project);
  const agent = agents.includes(picked) ? picked : "";
  const mine = useMyProjects();
  const fields = (
    <>
      {given === undefined && (
        <Select
          label="Project"
          hint={project ? "Everybody in the tenant can look at it." : "Only you and the admins see it, and its runs."}
          options={[{ value: "", label: "None: a personal session" }, ...optionsOf(mine)]}
          value={project}
          onChange={setProject}
        />
      )}
      <Select label="Agent" options={optionsOf(agents)} value={agent || (agents[0] ?? "")} onChange={setPicked} />
      <TextField label="Model" placeholder="The agent's own" value={model} onChange={setModel} />
    </>
  );
  return [fields, { project, agent, model: model.trim() }];
}
