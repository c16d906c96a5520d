import { ReceiptText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { MorePages, usePages } from "../activity/paging";
import type { LedgerEntry, LedgerPage } from "../api/wire.gen";
import { runPagePath } from "../replay/paths";
import { optionsOf, Select } from "../ui/fields";
import { capitalize, DASH, formatDuration, formatTime, shortId } from "../ui/format";
import { setParams, useParam } from "../ui/params";
import { Empty, Pending } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { workspacePath } from "../workspaces/api";
import { Figures } from "../workspaces/Figures";
import { REFRESH_MS } from "./api";
import { signedCost } from "./terms";

const MONTHS_KEPT = 13;
const monthNames = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric", timeZone: "UTC" });

function months(): { value: string; label: string }[] {
  const now = new Date();
  return Array.from({ length: MONTHS_KEPT }, (_, back) => {
    const first = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back));
    return { value: back === 0 ? "" : first.toISOString().slice(0, 7), label: monthNames.format(first) };
  });
}

function cause({ run, workspace }: LedgerEntry): ReactNode {
  if (run) return <Link href={runPagePath(run)}>Run {shortId(run)}</Link>;
  return workspace ? <Link href={workspacePath(workspace)}>Workspace {shortId(workspace)}</Link> : DASH;
}

const columns: readonly Column<LedgerEntry>[] = [
  { header: "When", cell: ({ at }) => formatTime(at) },
  { header: "Payer", cell: ({ payer }) => payer },
  { header: "Kind", cell: ({ kind }) => capitalize(kind) },
  { header: "For", cell: cause },
  { header: "Project", cell: ({ project }) => project || DASH },
  { header: "By", cell: ({ user }) => user },
  { header: "Note", cell: ({ note }) => note || DASH },
  { header: "Awake", numeric: true, cell: ({ seconds }) => formatDuration(seconds && 1000 * seconds) },
  { header: "Amount", numeric: true, cell: ({ usd }) => signedCost(usd) },
];

/** A month's grants and charges, of one of `payers` or of all. */
export function Ledger({ payers }: { payers: readonly string[] }): ReactNode {
  const [month, payer] = [useParam("month") ?? "", useParam("payer") ?? ""];
  const pages = usePages<LedgerPage>("/ledger", { month, payer }, () => REFRESH_MS);
  const first = pages.data?.pages[0];
  const entries = pages.data?.pages.flatMap((page) => page.entries) ?? [];
  return (
    <section className="stack">
      <div className="row plans-heading">
        <h2>Ledger</h2>
        {payers.length > 1 && (
          <Select
            label="Payer"
            layout="inline"
            options={[{ value: "", label: "All" }, ...optionsOf(payers)]}
            value={payer}
            onChange={(payer) => setParams({ payer })}
          />
        )}
        <Select
          label="Month"
          layout="inline"
          options={months()}
          value={month}
          onChange={(month) => setParams({ month })}
        />
      </div>
      {!first && <Pending what="the ledger" error={pages.error} retry={pages.refetch} />}
      {first && entries.length === 0 && <Empty icon={ReceiptText} title="Nothing was granted or charged this month" />}
      {first && entries.length > 0 && (
        <>
          <Figures
            figures={{
              Granted: signedCost(first.granted_usd),
              "Sandbox time": signedCost(first.sandbox_usd),
              Models: signedCost(first.model_usd),
            }}
          />
          <Table label="Ledger" columns={columns} rows={entries} rowKey={(e) => `${e.payer} ${e.kind} ${e.id}`} />
          <MorePages pages={pages} />
        </>
      )}
    </section>
  );
}
