import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { capitalize } from "./format";

/** Says why there is nothing to show; the children offer the next step. */
export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon aria-hidden />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading({ what = "" }: { what?: string }): ReactNode {
  return (
    <div className="empty" role="status">
      <LoaderCircle aria-hidden className="spinner" />
      {`Loading ${what}`.trim()}…
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }): ReactNode {
  return (
    <Empty icon={CircleAlert} title="This could not be loaded">
      <p role="alert">{capitalize(error.message)}</p>
      {retry && <Button onClick={() => retry()}>Try again</Button>}
    </Empty>
  );
}

/** Stands in for what has not come: it is loading, or it has failed to. */
export function Pending(props: { what?: string; error: Error | null; retry?: () => unknown }): ReactNode {
  return props.error ? <Failure error={props.error} retry={props.retry} /> : <Loading what={props.what} />;
}

/** One line of news above or within a page. */
export function Notice({ tone, children }: { tone?: "warn" | "bad"; children: ReactNode }): ReactNode {
  const Icon = tone ? TriangleAlert : Info;
  return (
    <div className={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <span>{children}</span>
    </div>
  );
}

/** Says why an action has failed, if it has. */
export function ErrorNotice({ error }: { error: Error | null | undefined }): ReactNode {
  return error && <Notice tone="bad">{capitalize(error.message)}</Notice>;
}
