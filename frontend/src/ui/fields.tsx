import { type ComponentProps, type ReactNode, useId } from "react";

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** Where the label goes: above the control, before it as in a toolbar, or only to screen readers. */
  layout?: "above" | "inline" | "bare";
}

/** A control's own attributes, with an onChange that is handed the value. */
type Control<Tag extends "input" | "textarea" | "select", Value> = Labelled &
  Omit<ComponentProps<Tag>, "value" | "onChange"> & { value: Value; onChange: (value: Value) => void };

type Wiring = { id: string; "aria-describedby": string | undefined };

function Field({ label, hint, layout, children }: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className={layout === "inline" ? "field inline" : "field"}>
      <label htmlFor={id} className={layout === "bare" ? "visually-hidden" : undefined}>
        {label}
      </label>
      {children({ id, "aria-describedby": hint ? `${id}hint` : undefined })}
      {hint && <small id={`${id}hint`}>{hint}</small>}
    </div>
  );
}

export function TextField(props: Control<"input", string>): ReactNode {
  const { label, hint, layout, onChange, className = "", ...rest } = props;
  return (
    <Field {...{ label, hint, layout }}>
      {(wiring) => (
        <input {...wiring} {...rest} className={`input ${className}`} onChange={(e) => onChange(e.target.value)} />
      )}
    </Field>
  );
}

export function TextArea(props: Control<"textarea", string>): ReactNode {
  const { label, hint, layout, onChange, className = "", ...rest } = props;
  return (
    <Field {...{ label, hint, layout }}>
      {(wiring) => (
        <textarea {...wiring} {...rest} className={`input ${className}`} onChange={(e) => onChange(e.target.value)} />
      )}
    </Field>
  );
}

export interface Option<Value extends string> {
  value: Value;
  label: string;
}

/** Options that are labelled with their own values. */
export function optionsOf(values: readonly string[]): Option<string>[] {
  return values.map((value) => ({ value, label: value }));
}

/** The usual options, and a stored value where it is none of them. Without that, a select would show another. */
export function including(options: readonly Option<string>[], stored = ""): readonly Option<string>[] {
  return options.some(({ value }) => value === stored) ? options : [...options, ...optionsOf([stored])];
}

export function Select<Value extends string>(
  props: Control<"select", Value> & { options: readonly Option<Value>[] },
): ReactNode {
  const { label, hint, layout, onChange, options, ...rest } = props;
  return (
    <Field {...{ label, hint, layout }}>
      {(wiring) => (
        <select {...wiring} {...rest} className="input" onChange={(e) => onChange(e.target.value as Value)}>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, hint, value, onChange, ...rest }: Control<"input", boolean>): ReactNode {
  return (
    <Field label={label} hint={hint} layout="inline">
      {(wiring) => (
        <input {...wiring} {...rest} type="checkbox" checked={value} onChange={(e) => onChange(e.target.checked)} />
      )}
    </Field>
  );
}
