import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { AlertChannel, AlertSettings } from "../api/wire.gen";
import { Button, CopyButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Checkbox, Select, TextField } from "../ui/fields";
import { capitalize } from "../ui/format";
import { Notice } from "../ui/states";
import { causes, changeChannel } from "./channels";

interface Props {
  /** Left out for a new one. */
  channel?: AlertChannel;
  taken?: readonly string[];
  onClose: () => void;
}

const kinds = [
  { value: "slack", label: "Slack" },
  { value: "webhook", label: "Signed webhook" },
] as const;

/** Makes or changes a channel, and then shows its signing secret if that is new. */
export function ChannelDialog({ channel, taken, onClose }: Props): ReactNode {
  const [name, setName] = useState(channel?.name ?? "");
  const [kind, setKind] = useState(channel?.kind ?? "slack");
  const [url, setUrl] = useState("");
  const [on, setOn] = useState(channel?.on ?? causes.map((cause) => cause.value));
  const [group, setGroup] = useState(channel?.group ?? "1m");
  const [newSecret, setNewSecret] = useState(false);
  const save = useMutation({
    mutationFn: async () => {
      if (taken?.includes(name)) throw new Error(`The name ${name} is taken.`);
      const body: AlertSettings = { kind, url, on, group, new_secret: newSecret };
      return changeChannel<AlertChannel>(encodeURIComponent(name), { method: "PUT", body });
    },
    onSuccess: (saved) => saved.secret || onClose(),
  });
  if (save.data?.secret) return <SecretDialog secret={save.data.secret} onClose={onClose} />;
  return (
    <Dialog title={channel ? `Edit ${channel.name}` : "New channel"} onClose={onClose}>
      <form
        className="stack alert-form"
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate();
        }}
      >
        {!channel && <TextField label="Name" placeholder="oncall" required value={name} onChange={setName} />}
        <Select label="Kind" options={kinds} value={kind} onChange={setKind} />
        <TextField
          label="Address"
          type="url"
          autoComplete="off"
          required={!channel}
          hint={
            channel
              ? `Leave it empty to keep the one at ${channel.host}.`
              : "It is stored encrypted, and not shown again."
          }
          value={url}
          onChange={setUrl}
        />
        <fieldset>
          <legend>Send when</legend>
          {causes.map(({ value, label }) => (
            <Checkbox
              key={value}
              label={label}
              value={on.includes(value)}
              onChange={(checked) => setOn(checked ? [...on, value] : on.filter((cause) => cause !== value))}
            />
          ))}
        </fieldset>
        <TextField
          label="Least time between messages"
          hint="It doubles while alerts keep coming, up to 32 times as long."
          required
          value={group}
          onChange={setGroup}
        />
        {channel?.kind === "webhook" && kind === "webhook" && (
          <Checkbox label="Replace the signing secret" value={newSecret} onChange={setNewSecret} />
        )}
        {save.error && <Notice tone="bad">{capitalize(save.error.message)}</Notice>}
        <div className="row dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={save.isPending}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function SecretDialog({ secret, onClose }: { secret: string; onClose: () => void }): ReactNode {
  return (
    <Dialog title="Signing secret" onClose={onClose}>
      <p>
        Give this to the receiver, which checks each message with a Standard Webhooks library. It is shown only now.
      </p>
      <code className="alert-secret">{secret}</code>
      <div className="row dialog-actions">
        <CopyButton text={secret}>Copy</CopyButton>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
