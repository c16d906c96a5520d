import { type ReactNode, useId } from "react";
import type { Workflow } from "../api/wire.gen";
import { titleOf, useSessions } from "../sessions/api";
import { Checkbox, including, Select, TextField } from "../ui/fields";
import { type FieldsProps, kindOf } from "./form";

const kinds = [
  { value: "schedule", label: "A schedule" },
  { value: "webhook", label: "A signed webhook" },
  { value: "task", label: "A task being ticked" },
  { value: "feed", label: "An event of a calendar feed" },
  { value: "file", label: "An event of a calendar file" },
] as const;

export function TriggerFields({ form, bind, saved }: FieldsProps & { saved?: Workflow }): ReactNode {
  const { kind } = form;
  const id = useId();
  const kept = saved !== undefined && kindOf(saved) === kind;
  const calendar = kind === "feed" || kind === "file";
  return (
    <>
      <Select label="Trigger" options={kinds} {...bind("kind")} />
      {kind === "schedule" && (
        <TextField
          label="Schedule"
          hint="Minute, hour, day, month, weekday; or @daily"
          className="mono"
          required
          {...bind("cron")}
        />
      )}
      {kind === "webhook" && kept && <Checkbox label="Replace the signing secret" {...bind("newSecret")} />}
      {kind === "task" && <TaskLists form={form} bind={bind} />}
      {kind === "feed" && (
        <TextField
          label="Feed address"
          autoComplete="off"
          required={!kept}
          hint={kept ? `Empty keeps the one at ${saved.calendar?.host}` : "Stored encrypted, and not shown again"}
          {...bind("feed")}
        />
      )}
      {kind === "file" && (
        <div className="field">
          <label htmlFor={`${id}file`}>Calendar file</label>
          <input
            id={`${id}file`}
            type="file"
            accept=".ics,text/calendar"
            required={!kept}
            onChange={(event) => bind("file").onChange(event.target.files?.[0])}
          />
          {kept && <small>Without one, the events stay as they are</small>}
        </div>
      )}
      {(calendar || kind === "task") && <TextField label="Only titles with" placeholder="any" {...bind("match")} />}
      {(calendar || kind === "schedule") && (
        <>
          <TextField
            label="Time zone"
            list={`${id}zones`}
            placeholder={calendar ? "the calendar's" : "UTC"}
            hint={calendar && "For all-day events, and times that name none"}
            {...bind("zone")}
          />
          <datalist id={`${id}zones`}>
            {Intl.supportedValuesOf("timeZone").map((zone) => (
              <option key={zone} value={zone} />
            ))}
          </datalist>
          <TextField label="Catch up within" placeholder="1h" hint="How late it may still start" {...bind("catchUp")} />
        </>
      )}
    </>
  );
}

function TaskLists({ form, bind }: FieldsProps): ReactNode {
  const sessions = useSessions({}).data ?? [];
  const lists = sessions.flatMap((session) =>
    session.pages
      .filter((page) => page.kind === "tasks")
      .map((page) => ({ value: `${session.id}/${page.name}`, label: `${page.name}, in ${titleOf(session)}` })),
  );
  return (
    <Select
      label="Task list"
      required
      hint={lists.length === 0 && "Add a task list to a session first"}
      options={including([{ value: "", label: "Choose one" }, ...lists], form.list)}
      {...bind("list")}
    />
  );
}
