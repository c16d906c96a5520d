import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { useSearch } from "wouter/use-browser-location";
import { Button } from "../ui/Button";
import { type Option, Select, TextField } from "../ui/fields";
import { capitalize } from "../ui/format";
import { useShortcuts } from "../ui/keys";
import { setParams, useParam } from "../ui/params";
import "./filters.css";

/** The parameters that pick runs. They have the same names in the page's address as in the API. */
const names = ["text", "since", "until", "status", "kind", "agent", "user", "mission", "parent", "label"];

const typingPause = 300;

/** The filters in the page's address, as an API query. */
export function useRunFilter(): Record<string, string[]> {
  const params = new URLSearchParams(useSearch());
  return Object.fromEntries(names.filter((name) => params.has(name)).map((name) => [name, params.getAll(name)]));
}

function clearRunFilter(): void {
  setParams(Object.fromEntries(names.map((name) => [name, null])));
}

type ParamFieldProps = Omit<ComponentProps<typeof TextField>, "value" | "onChange"> & {
  param: string;
  /** Lets the key "/" put the focus here. */
  main?: boolean;
  /** Says whether what has been typed so far is worth asking for. Enter asks anyway. */
  ready?: (text: string) => boolean;
};

/** A text field whose value is a parameter of the address, from the moment typing pauses. */
export function ParamField({ param, main, ready, ...rest }: ParamFieldProps): ReactNode {
  const value = useParam(param) ?? "";
  const [draft, setDraft] = useState<string | null>(null);
  const ref = useRef<HTMLInputElement>(null);
  const commit = (): void => {
    if (draft !== null) setParams({ [param]: draft });
    setDraft(null);
  };
  const onPause = useEffectEvent((text: string) => {
    if (text === "" || (ready?.(text) ?? true)) commit();
  });
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => onPause(draft), typingPause);
    return () => clearTimeout(timer);
  }, [draft]);
  useShortcuts((event) => {
    const taken = main === true && event.key === "/";
    if (taken) ref.current?.select();
    return taken;
  });
  return (
    <TextField
      ref={ref}
      type="search"
      layout="bare"
      autoComplete="off"
      spellCheck={false}
      placeholder={rest.label}
      {...rest}
      value={draft ?? value}
      onChange={setDraft}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Enter") commit();
      }}
    />
  );
}

/** A choice that is a parameter of the address. A value that is no option, as from a pasted link, is shown as it is. */
export function ParamSelect(props: {
  param: string;
  label: string;
  options: readonly Option<string>[];
  fallback?: string;
}): ReactNode {
  const value = useParam(props.param) ?? props.fallback ?? "";
  const known = props.options.some((option) => option.value === value);
  return (
    <Select
      label={props.label}
      layout="bare"
      value={value}
      options={known ? props.options : [...props.options, { value, label: `${props.label}: ${value}` }]}
      onChange={(chosen) => setParams({ [props.param]: chosen })}
    />
  );
}

function choices(any: string, ...values: string[]): Option<string>[] {
  return [{ value: "", label: any }, ...values.map((value) => ({ value, label: capitalize(value) }))];
}

const ages: readonly Option<string>[] = [
  { value: "", label: "Any time" },
  { value: "1h", label: "Last hour" },
  { value: "24h", label: "Last 24 hours" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
];
const statuses = choices("Any status", "queued", "running", "completed", "failed", "stopped");
const kinds = choices("Any kind", "agent", "tool", "terminal");

/** The controls that pick runs, after any children. */
export function RunFilters({ children }: { children?: ReactNode }): ReactNode {
  const filter = useRunFilter();
  return (
    <div className="row run-filters">
      {children}
      <ParamSelect param="since" label="Since" options={ages} />
      {filter.until && <ParamSelect param="until" label="Until" options={choices("Until now")} />}
      <ParamSelect param="status" label="Status" options={statuses} />
      <ParamSelect param="kind" label="Kind" options={kinds} />
      <ParamField param="agent" label="Agent" />
      <ParamField param="user" label="User" />
      <ParamField param="mission" label="Mission" placeholder="Mission id" ready={(id) => id.length >= 8} />
      <ParamField param="label" label="Label" placeholder="label=value" ready={(pair) => /.=./.test(pair)} />
      {Object.keys(filter).length > 0 && (
        <Button variant="quiet" onClick={clearRunFilter}>
          Clear filters
        </Button>
      )}
    </div>
  );
}
