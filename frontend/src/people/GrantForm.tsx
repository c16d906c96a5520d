import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Role } from "../api/wire.gen";
import { Button } from "../ui/Button";
import { Select, TextField } from "../ui/fields";
import { SecretDialog } from "../ui/SecretDialog";
import { ErrorNotice } from "../ui/states";
import { useRoleOptions } from "./roles";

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
      <ErrorNotice error={made.error} />
      {made.data && <GrantedDialog title={secretLabel} secret={made.data} onClose={made.reset} />}
    </>
  );
}

export function GrantedDialog(props: { title: string; secret: string; onClose: () => void }): ReactNode {
  return <SecretDialog {...props}>Whoever has it can act with its rights.</SecretDialog>;
}
