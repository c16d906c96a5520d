import { Bot, Columns2, type LucideIcon, Plus, Replace, Rows2, SquareTerminal, X } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import type { Pane, Session } from "../api/wire.gen";
import { Conversation } from "../conversation/Conversation";
import { pageKinds } from "../documents/kinds";
import { conversationName, useScreen } from "../sessions/screen";
import { IconButton } from "../ui/Button";
import { Loading } from "../ui/states";
import { Chooser } from "./Chooser";
import type { Content } from "./layout";

const PagePane = lazy(async () => ({ default: (await import("../documents/PagePane")).PagePane }));
const TerminalPane = lazy(async () => ({ default: (await import("./TerminalPane")).TerminalPane }));

interface PaneFrameProps {
  pane: Pane;
  share: number;
  onFill: (content: Content) => void;
  onClose: () => void;
  /** These are false where there is no room for another. */
  onSplitRight: (() => void) | false;
  onSplitDown: (() => void) | false;
}

export function PaneFrame({ pane, share, onFill, onClose, onSplitRight, onSplitDown }: PaneFrameProps): ReactNode {
  const { session } = useScreen();
  const [Icon, title] = headingOf(session, pane);
  return (
    <section className="pane" style={{ flexGrow: share }} aria-label={`Pane ${pane.id}: ${title}`}>
      <div className="pane-header">
        <Icon aria-hidden />
        <h2 className="truncate">{title}</h2>
        {pane.kind !== "empty" && (
          <IconButton
            label="Show something else"
            icon={Replace}
            onClick={() => onFill({ kind: "empty", ref: undefined })}
          />
        )}
        {onSplitRight && <IconButton label="Split right" icon={Columns2} onClick={onSplitRight} />}
        {onSplitDown && <IconButton label="Split down" icon={Rows2} onClick={onSplitDown} />}
        <IconButton label="Close the pane" icon={X} onClick={onClose} />
      </div>
      <div className="pane-body">
        <Suspense fallback={<Loading />}>
          <Body key={`${pane.kind} ${pane.ref}`} pane={pane} onFill={onFill} />
        </Suspense>
      </div>
    </section>
  );
}

function headingOf(session: Session, { kind, ref = "" }: Pane): [LucideIcon, string] {
  switch (kind) {
    case "conversation":
      return [Bot, conversationName(session, ref)];
    case "terminal":
      return [SquareTerminal, "Terminal"];
    case "page":
      return [(pageKinds[session.pages.find(({ name }) => name === ref)?.kind ?? ""] ?? { icon: X }).icon, ref];
    default:
      return [Plus, "New pane"];
  }
}

function Body({ pane: { kind, ref = "" }, onFill }: Pick<PaneFrameProps, "pane" | "onFill">): ReactNode {
  const talk = useScreen().session.conversations.find(({ id }) => id === ref);
  if (kind === "conversation" && talk) return <Conversation talk={talk} />;
  if (kind === "page") return <PagePane name={ref} onDeleted={() => onFill({ kind: "empty", ref: undefined })} />;
  if (kind === "terminal") return <TerminalPane terminal={ref} onOpened={(ref) => onFill({ kind, ref })} />;
  return <Chooser onChoose={onFill} />;
}
