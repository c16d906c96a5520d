import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, type RequestOptions } from "../api/http";
import { queryClient } from "../api/queries";
import type { Role } from "../api/wire.gen";
import { Button, CopyButton } from "../ui/Button";
import { Confirm, Dialog } from "../ui/Dialog";
import { Select, TextField } from "../ui/fields";
import { Notice } from "../ui/states";
import { useRoleOptions } from "./roles";

export function usePeople<T>(path: string): UseQueryResult<T[]> {
  return useQuery({ queryKey: ["people", path], queryFn: ({ signal }) => api<T[]>(path, { signal }) });
}

/** Calls a route, and has the lists of people read again. */
export async function change<T>(path: string, options: RequestOptions): Promise<T> {
  const answer = await api<T>(path, options);
  await queryClient.invalidateQueries({ queryKey: ["people"] });
  return answer;
}

/** A button that deletes what is at `path`, once the person has read the children and agreed. */
export function DeleteButton(props: { verb: string; what: string; path: string; children: ReactNode }): ReactNode {
  const { verb, what, path, children } = props;
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button aria-label={`${verb} ${what}`} onClick={() => setAsking(true)}>
        {verb}
      </Button>
      {asking && (
        <Confirm
          title={`${verb} ${what}?`}
          action={verb}
          onConfirm={() => change(path, { method: "DELETE" })}
          onClose={() => setAsking(false)}
        >
          {children}
        </Confirm>
      )}
    </>
  );
}

export function SecretDialog(props: { label: string; secret: string; onClose: () => void }): ReactNode {
  const { label, secret, onClose } = props;
  return (
    <Dialog title={label} onClose={onClose}>
      <p>It is shown this once. Whoever has it can act with its rights.</p>
      <input className="input mono" aria-label={label} readOnly value={secret} />
      <div className="row dialog-actions">
        <CopyButton text={secret}>Copy</CopyButton>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

interface GrantProps {
  action: string;
  /** What `grant` returns. */
  secretLabel: string;
  grant: (name: string, role: Role) => Promise<string>;
  children?: ReactNode;
}

/** Makes a member or a token of a name and a role, and shows the secret that comes of it. */
export function GrantForm({ action, secretLabel, grant, children }: GrantProps): ReactNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("engineer");
  const made = useMutation({ mutationFn: () => grant(name.trim(), role), onSuccess: () => setName("") });
  return (
    <>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          made.mutate();
        }}
      >
        <TextField layout="inline" label="Name" required value={name} onChange={setName} />
        <Select layout="inline" label="Role" options={useRoleOptions()} value={role} onChange={setRole} />
        {children}
        <Button type="submit" variant="primary" disabled={made.isPending}>
          {action}
        </Button>
      </form>
      {made.error && <Notice tone="bad">{made.error.message}</Notice>}
      {made.data && <SecretDialog label={secretLabel} secret={made.data} onClose={made.reset} />}
    </>
  );
}
