import { Fragment, type ReactNode } from "react";
import type { Layout, PaneColumn } from "../api/wire.gen";
import { Divider } from "./Divider";
import { close, fill, MAX_SPLITS, moveBorder, share, splitDown, splitRight } from "./layout";
import { PaneFrame } from "./PaneFrame";
import type { Arranger } from "./useLayout";
import "./panes.css";

export function Panes({ layout, arrange, preview }: Arranger): ReactNode {
  const { columns } = layout;
  const save = (): void => arrange((moved) => moved);
  return (
    <div className="panes">
      {columns.map((column, c) => (
        <Fragment key={column.rows[0]?.id}>
          {c > 0 && (
            <Divider
              label={`Border before column ${c + 1}`}
              orientation="vertical"
              position={before(columns, c)}
              onMove={(pixels, room) =>
                preview((now) => ({ ...now, columns: moveBorder(now.columns, c, pixels / room) }))
              }
              onDone={save}
            />
          )}
          <div className="pane-column" style={{ flexGrow: share(columns, c) }}>
            {column.rows.map((pane, r) => (
              <Fragment key={pane.id}>
                {r > 0 && (
                  <Divider
                    label={`Border above row ${r + 1} of column ${c + 1}`}
                    orientation="horizontal"
                    position={before(column.rows, r)}
                    onMove={(pixels, room) =>
                      preview((now) => withRows(now, c, (rows) => moveBorder(rows, r, pixels / room)))
                    }
                    onDone={save}
                  />
                )}
                <PaneFrame
                  pane={pane}
                  share={share(column.rows, r)}
                  onFill={(content) => arrange((now) => fill(now, pane.id, content))}
                  onClose={() => arrange((now) => close(now, pane.id))}
                  onSplitRight={columns.length < MAX_SPLITS && (() => arrange((now) => splitRight(now, pane.id)))}
                  onSplitDown={column.rows.length < MAX_SPLITS && (() => arrange((now) => splitDown(now, pane.id)))}
                />
              </Fragment>
            ))}
          </div>
        </Fragment>
      ))}
    </div>
  );
}

/** The part of the room that lies before an item. */
function before(items: readonly { size: number }[], index: number): number {
  return items.slice(0, index).reduce((sum, _, i) => sum + share(items, i), 0);
}

function withRows(layout: Layout, index: number, change: (rows: PaneColumn["rows"]) => PaneColumn["rows"]): Layout {
  const columns = layout.columns.map((column, c) => (c === index ? { ...column, rows: change(column.rows) } : column));
  return { ...layout, columns };
}
