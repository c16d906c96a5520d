import type { ReactNode } from "react";
import { Checkbox, TextArea } from "../ui/fields";

/** What an app's owner can change at any time. */
export interface AppSettings {
  command: string;
  public: boolean;
}

export function AppFields({
  value,
  onChange,
}: {
  value: AppSettings;
  onChange: (value: AppSettings) => void;
}): ReactNode {
  return (
    <>
      <TextArea
        label="Start command"
        className="mono"
        hint="It serves the app on $PORT. If it fails, it is tried again after each of the agent's turns."
        rows={2}
        required
        spellCheck={false}
        value={value.command}
        onChange={(command) => onChange({ ...value, command })}
      />
      <Checkbox
        label="Public link"
        hint="Anybody who has it gets in, without signing in."
        value={value.public}
        onChange={(isPublic) => onChange({ ...value, public: isPublic })}
      />
    </>
  );
}
