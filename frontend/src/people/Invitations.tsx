import { MailOpen } from "lucide-react";
import type { ReactNode } from "react";
import type { Invitation, Role, SignInLink } from "../api/wire.gen";
import { capitalize, formatTime } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { change, usePeople } from "./api";
import { DeleteButton } from "./DeleteButton";
import { GrantForm } from "./GrantForm";

const columns: readonly Column<Invitation>[] = [
  { header: "For", cell: (invitation) => invitation.user },
  { header: "Role", cell: (invitation) => capitalize(invitation.role) },
  { header: "By", cell: (invitation) => invitation.by },
  { header: "Expires", cell: (invitation) => formatTime(invitation.expires_at) },
  {
    header: "Action",
    cell: ({ id, user }) => (
      <DeleteButton verb="Revoke" what={`the link of ${user}`} path={`/invitations/${id}`}>
        The link stops working. They stay a member.
      </DeleteButton>
    ),
  },
];

async function invite(name: string, role: Role): Promise<string> {
  return (await change<SignInLink>("/users", { method: "POST", body: { name, role } })).url;
}

export function InviteForm(): ReactNode {
  return <GrantForm action="Invite" secretLabel="Sign-in link" grant={invite} />;
}

export function Invitations(): ReactNode {
  return (
    <>
      <InviteForm />
      <Loaded query={usePeople<Invitation>("/invitations")}>
        {(open) =>
          open.length === 0 ? (
            <Empty icon={MailOpen} title="No invitation is waiting" />
          ) : (
            <Table label="Invitations" columns={columns} rows={open} rowKey={({ id }) => id} />
          )
        }
      </Loaded>
    </>
  );
}
