import type { ReactNode } from "react";
import type { Account } from "../api/wire.gen";
import { capitalize } from "../ui/format";
import { Notice } from "../ui/states";

/** Says what a payer's plan or balance rules out, and what to do about it. */
export function PlanNotice({ account }: { account: Account | undefined }): ReactNode {
  return (
    <>
      {account?.no_credits && <Notice tone="warn">{capitalize(account.no_credits)}.</Notice>}
      {account?.no_sandboxes && <Notice>{capitalize(account.no_sandboxes)}.</Notice>}
    </>
  );
}
