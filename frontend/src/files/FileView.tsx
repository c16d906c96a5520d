import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Download, FileQuestion } from "lucide-react";
import { type ReactNode, useState } from "react";
import { statusOf } from "../api/http";
import { useMay } from "../api/me";
import { Absent, Panel, stillGood } from "../inside/Panel";
import { REFRESH_MS } from "../inside/paths";
import { Button } from "../ui/Button";
import { capitalize } from "../ui/format";
import { Empty, ErrorNotice } from "../ui/states";
import { fileUrl, isPicture, readText, writeFile } from "./api";

interface Draft {
  text: string;
  /** The version that it was made from. */
  version: string;
}

/** Edits that are not saved yet, by the file's address. They last as long as the page, wherever one goes on it. */
const drafts = new Map<string, Draft>();

/** One file. It follows the changes that others make, until it is edited here. */
export function FileView({ workspace, path, trail }: { workspace: string; path: string; trail: ReactNode }): ReactNode {
  const mayAct = useMay("act");
  const queries = useQueryClient();
  const url = fileUrl(workspace, path);
  const queryKey = ["inside", workspace, "file", path];
  const query = useQuery({
    queryKey,
    queryFn: () => readText(workspace, path),
    enabled: !isPicture(path),
    refetchInterval: ({ state }) => (isUnshowable(state.error) ? false : REFRESH_MS),
  });
  const [draft, showDraft] = useState(drafts.get(url));
  const setDraft = (next: Draft | undefined): void => {
    if (next) drafts.set(url, next);
    else drafts.delete(url);
    showDraft(next);
  };
  const shown = draft ?? stillGood(query);
  const save = useMutation({
    mutationFn: async (saved: Draft) => {
      const { version } = await writeFile(workspace, path, saved.text, saved.version);
      await queries.cancelQueries({ queryKey });
      queries.setQueryData(queryKey, { text: saved.text, version });
      const { text } = drafts.get(url) ?? saved;
      setDraft(text === saved.text ? undefined : { text, version });
    },
  });
  const clashed = statusOf(save.error) === 412;

  const bar = (
    <>
      {trail}
      {draft && (
        <>
          <Button
            onClick={() => {
              setDraft(undefined);
              save.reset();
            }}
          >
            Discard
          </Button>
          <Button
            variant={clashed ? "danger" : "primary"}
            disabled={save.isPending}
            onClick={() => save.mutate(clashed ? { ...draft, version: "" } : draft)}
          >
            {clashed ? "Overwrite" : "Save"}
          </Button>
        </>
      )}
      <a className="button quiet" href={url} download aria-label="Download" title="Download">
        <Download aria-hidden />
      </a>
    </>
  );
  return (
    <Panel label="Files" bar={bar}>
      <ErrorNotice error={save.error} />
      {isPicture(path) ? (
        <img className="file-picture" src={url} alt={path} />
      ) : shown ? (
        <textarea
          className="file-text mono"
          aria-label={path}
          spellCheck={false}
          wrap="off"
          readOnly={!mayAct}
          value={shown.text.replaceAll("\r\n", "\n")}
          onChange={({ target }) =>
            setDraft({ text: withLineEndsOf(shown.text, target.value), version: shown.version })
          }
          onKeyDown={(event) => {
            if (!(event.ctrlKey || event.metaKey) || event.key !== "s") return;
            event.preventDefault();
            if (draft && !save.isPending) save.mutate(draft);
          }}
        />
      ) : isUnshowable(query.error) ? (
        <Empty icon={FileQuestion} title={capitalize(query.error?.message ?? "")}>
          <a href={url} download>
            Download it
          </a>
        </Empty>
      ) : (
        <Absent what="file" error={query.error} retry={query.refetch} />
      )}
    </Panel>
  );
}

function isUnshowable(error: Error | null): boolean {
  return statusOf(error) === 413 || statusOf(error) === 415;
}

/** A text area turns every line end into LF, which a file with CRLF must not suffer. */
function withLineEndsOf(original: string, edited: string): string {
  return original.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
}
