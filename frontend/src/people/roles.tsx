import type { ReactNode } from "react";
import { useMe } from "../api/me";
import type { Role } from "../api/wire.gen";
import type { Option } from "../ui/fields";
import { capitalize } from "../ui/format";
import { type Column, Table } from "../ui/Table";

/** From most rights to fewest. */
const rights: Record<Role, string> = {
  owner: "All that an admin may, and make and remove owners",
  admin: "All that an engineer may, see personal sessions, and manage members, invitations and everybody's tokens",
  engineer: "Start, stop and change runs, sessions and workspaces, and make tokens",
  viewer: "Read runs and spend",
  billing: "Read runs and spend, and every payer's balance and ledger",
};
const roles = Object.keys(rights) as Role[];

/** The roles that whoever is signed in may give. */
export function useRoleOptions(): Option<Role>[] {
  return roles.slice(roles.indexOf(useMe().role)).map((value) => ({ value, label: capitalize(value) }));
}

const columns: readonly Column<Role>[] = [
  { header: "Role", cell: (role) => <strong>{capitalize(role)}</strong> },
  { header: "May", cell: (role) => rights[role] },
];

export function Roles(): ReactNode {
  return <Table label="Roles" columns={columns} rows={roles} rowKey={String} />;
}
