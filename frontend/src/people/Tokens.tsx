import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { NewToken, Role, Token } from "../api/wire.gen";
import { Checkbox } from "../ui/fields";
import { capitalize, DASH, formatTime } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { change, usePeople } from "./api";
import { DeleteButton } from "./DeleteButton";
import { GrantForm } from "./GrantForm";

const columns: readonly Column<Token>[] = [
  { header: "Id", cell: (token) => <span className="mono">{token.id}</span> },
  { header: "Name", cell: (token) => token.name || DASH },
  { header: "User", cell: (token) => token.user },
  { header: "Role", cell: (token) => (token.report_only ? "Report only" : capitalize(token.role)) },
  { header: "Created", cell: (token) => formatTime(token.created_at) },
  {
    header: "Action",
    cell: ({ id, name }) => (
      <DeleteButton verb="Revoke" what={name || id} path={`/tokens/${id}`}>
        Its streams and terminals end, and the browsers that were signed in with it are signed out.
      </DeleteButton>
    ),
  },
];

export function Tokens(): ReactNode {
  const [reportOnly, setReportOnly] = useState(false);
  const create = async (name: string, role: Role): Promise<string> =>
    (await change<NewToken>("/tokens", { method: "POST", body: { name, role, report_only: reportOnly } })).token;
  return (
    <>
      <GrantForm action="Create token" secretLabel="Token" grant={create}>
        <Checkbox label="Only to report external runs" value={reportOnly} onChange={setReportOnly} />
      </GrantForm>
      <Loaded query={usePeople<Token>("/tokens")}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Empty icon={KeyRound} title="No tokens yet" />
          ) : (
            <Table label="Tokens" columns={columns} rows={tokens} rowKey={({ id }) => id} />
          )
        }
      </Loaded>
    </>
  );
}
