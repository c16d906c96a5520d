import type { ReactNode } from "react";
import { Checkbox, including, optionsOf, Select, TextArea, TextField } from "../ui/fields";
import type { FieldsProps } from "./form";

const works = [
  { value: "agent", label: "An agent" },
  { value: "mission", label: "A mission" },
] as const;

const codeExecution = [
  { value: "", label: "As the agent is defined" },
  { value: "on", label: "On" },
  { value: "off", label: "Off" },
] as const;

const EVENT_HINT = "{event} becomes the webhook's body, the ticked task or the calendar's event";

export function WorkFields({ form, bind, agents }: FieldsProps & { agents: readonly string[] }): ReactNode {
  const agent = form.work === "agent";
  return (
    <>
      <Select label="Starts" options={works} {...bind("work")} />
      {agent ? (
        <>
          <Select label="Agent" options={including(optionsOf(agents), form.agent)} {...bind("agent")} />
          <TextArea label="Prompt" rows={3} hint={EVENT_HINT} {...bind("prompt")} />
          <Select label="Code execution" options={codeExecution} {...bind("codeExecution")} />
          <TextField label="Model" placeholder="the agent's" {...bind("model")} />
          <TextField label="Timeout" placeholder="24h" {...bind("timeout")} />
        </>
      ) : (
        <TextArea label="Mission file" className="mono" rows={8} required hint={EVENT_HINT} {...bind("mission")} />
      )}
      <TextField
        label="Budget for each firing"
        type="number"
        min={0}
        step="any"
        placeholder="USD"
        {...bind("budget")}
      />
      <TextField label="Repository" placeholder="URL#REF, cloned for each firing" {...bind("repo")} />
      {form.repo && <TextField label="Secret with its token" {...bind("repoSecret")} />}
      {form.repo && agent && <TextField label="Push to the branch" placeholder="nightly/{run}" {...bind("push")} />}
      {form.repo && agent && form.push && <Checkbox label="Open a pull request" {...bind("pullRequest")} />}
    </>
  );
}
