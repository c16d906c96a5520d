import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Download, FolderInput, GitPullRequest } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, apiUrl, call } from "../api/http";
import { useMay } from "../api/me";
import type { Approval, Checkout, PushRequest } from "../api/wire.gen";
import { Button, CopyButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Checkbox, TextField } from "../ui/fields";
import { capitalize, formatPlural, shortId } from "../ui/format";
import { Notice } from "../ui/states";

/** How many paths one address names, so that it stays short enough for any server. */
const PATHS_AT_ONCE = 20;

interface LeaveProps {
  base: string;
  /** The run whose changes they are. Those of a workspace only leave as a patch. */
  run: string | undefined;
  checkout: Checkout | undefined;
  count: number;
  /** The files that are picked, unless those are the usual ones. */
  paths: string[] | undefined;
}

/** The ways in which the picked files can leave. */
export function Leave(props: LeaveProps): ReactNode {
  const { base, run, checkout, count, paths } = props;
  const mayAct = useMay("act");
  const [asking, setAsking] = useState<"apply" | "push" | null>(null);
  const close = (): void => setAsking(null);
  const download = useMutation({ mutationFn: () => savePatch(base, run ? shortId(run) : "changes", paths) });
  return (
    <>
      <Button icon={Download} disabled={count === 0 || download.isPending} onClick={() => download.mutate()}>
        Patch
      </Button>
      {mayAct && run && (
        <Button icon={FolderInput} disabled={count === 0} onClick={() => setAsking("apply")}>
          Apply
        </Button>
      )}
      {mayAct && run && checkout && !checkout.url.startsWith("file:") && (
        <Button variant="primary" icon={GitPullRequest} disabled={count === 0} onClick={() => setAsking("push")}>
          Push
        </Button>
      )}
      {download.error && <Notice tone="bad">{capitalize(download.error.message)}</Notice>}
      {asking === "apply" && run && <ApplyDialog {...props} run={run} onClose={close} />}
      {asking === "push" && run && <PushDialog {...props} run={run} onClose={close} />}
    </>
  );
}

async function savePatch(base: string, name: string, paths: string[] = []): Promise<void> {
  const parts: Blob[] = [];
  for (let at = 0; at === 0 || at < paths.length; at += PATHS_AT_ONCE) {
    parts.push(await (await call(apiUrl(`${base}/patch`, { path: paths.slice(at, at + PATHS_AT_ONCE) }))).blob());
  }
  const link = Object.assign(document.createElement("a"), { download: `${name}.patch` });
  link.href = URL.createObjectURL(new Blob(parts));
  link.click();
  URL.revokeObjectURL(link.href);
}

type DialogProps = LeaveProps & { run: string; onClose: () => void };

/** Quotes a name that a run chose for the shell that it will be pasted into. */
function quote(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function ApplyDialog({ run, count, paths, onClose }: DialogProps): ReactNode {
  const command = [`runwall apply ${shortId(run)} . --yes`, ...(paths ? ["--", ...paths.map(quote)] : [])].join(" ");
  return (
    <Dialog title={`Apply ${formatPlural(count, "file")}`} onClose={onClose}>
      <p>Run this in the folder that is to get them. It writes nothing if one of them has changed there meanwhile.</p>
      <code className="mono apply-command">{command}</code>
      <p className="muted">
        To undo it: <code className="mono">runwall revert {shortId(run)} . --yes</code>
      </p>
      <div className="row dialog-actions">
        <CopyButton text={command}>Copy command</CopyButton>
      </div>
    </Dialog>
  );
}

function PushDialog({ base, run, checkout, count, paths, onClose }: DialogProps): ReactNode {
  const queries = useQueryClient();
  const [branch, setBranch] = useState(`runwall/${shortId(run)}`);
  const [title, setTitle] = useState("");
  const [pull, setPull] = useState(true);
  const body: PushRequest = { branch: branch.trim(), title, pull_request: pull, paths };
  const push = useMutation({
    mutationFn: () => api<Approval>(`${base}/push`, { method: "POST", body }),
    onSuccess: onClose,
    // The branch may be there even if its pull request is not.
    onSettled: () => queries.invalidateQueries({ queryKey: [base, "list"] }),
  });
  return (
    <Dialog title={`Push ${formatPlural(count, "file")}`} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          push.mutate();
        }}
      >
        <p>
          They go to <span className="mono">{checkout?.url}</span>, on top of the commit that the run began with.
        </p>
        <TextField label="New branch" className="mono" required value={branch} onChange={setBranch} />
        <TextField label="Title" placeholder="From the run's commit or prompt" value={title} onChange={setTitle} />
        <Checkbox label="Open a pull request" value={pull} onChange={setPull} />
        {push.error && <Notice tone="bad">{capitalize(push.error.message)}</Notice>}
        <div className="row dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={push.isPending}>
            {push.isPending ? "Pushing…" : "Approve and push"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
