import { Fragment, type ReactNode, useState } from "react";
import type { File as WorkspaceFile } from "../api/wire.gen";
import { FileView } from "./FileView";
import { FolderView } from "./FolderView";
import "./files.css";

/** The live files of a workspace: a folder at a time, or one file to read and edit. */
export function FilesPanel({ workspace }: { workspace: string }): ReactNode {
  const [place, setPlace] = useState<Pick<WorkspaceFile, "path" | "type">>({ path: "", type: "dir" });
  const trail = <Trail path={place.path} onOpen={(path) => setPlace({ path, type: "dir" })} />;
  const shared = { workspace, path: place.path, trail };
  return place.type === "dir" ? (
    <FolderView key={place.path} {...shared} onOpen={setPlace} />
  ) : (
    <FileView key={place.path} {...shared} />
  );
}

function Trail({ path, onOpen }: { path: string; onOpen: (path: string) => void }): ReactNode {
  const names = path.split("/").filter(Boolean);
  const steps = ["work", ...names].map((name, depth) => ({ name, path: names.slice(0, depth).join("/") }));
  return (
    <nav className="inside-lead file-trail mono" aria-label="Folders above">
      {steps.map((step) => (
        <Fragment key={step.path}>
          <span aria-hidden>/</span>
          {step === steps.at(-1) ? (
            <strong aria-current="location">{step.name}</strong>
          ) : (
            <button type="button" onClick={() => onOpen(step.path)}>
              {step.name}
            </button>
          )}
        </Fragment>
      ))}
    </nav>
  );
}
