import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { Button } from "../ui/Button";
import { parseCsv, widthOf, withCell, writeCsv } from "./csv";
import "./documents.css";

/** So many rows are shown at first, and as many more on each request. */
const PORTION = 200;
const MAX_COLUMNS = 100;

interface SheetProps {
  name: string;
  text: string;
  /** Left out, the sheet is only shown. */
  onChange?: (text: string) => void;
}

/** A CSV text as a grid. One that can be changed always has a spare row and a spare column to type in. */
export function Sheet({ name, text, onChange }: SheetProps): ReactNode {
  const csv = useMemo(() => parseCsv(text), [text]);
  const [room, setRoom] = useState(PORTION);
  const width = onChange ? Math.max(widthOf(csv) + 1, 3) : widthOf(csv);
  const height = onChange ? Math.max(csv.rows.length + 1, 4) : csv.rows.length;
  const columns = range(Math.min(width, MAX_COLUMNS));
  return (
    <>
      <table className="sheet" aria-label={name}>
        <thead>
          <tr>
            <td />
            {columns.map((c) => (
              <th key={c} scope="col">
                {columnName(c)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {range(Math.min(height, room)).map((r) => (
            <tr key={r}>
              <th scope="row">{r + 1}</th>
              {columns.map((c) => (
                <td key={c}>
                  <textarea
                    aria-label={`${columnName(c)}${r + 1}`}
                    rows={1}
                    readOnly={!onChange}
                    value={csv.rows[r]?.[c] ?? ""}
                    onChange={(event) => onChange?.(writeCsv(withCell(csv, r, c, event.target.value)))}
                    onKeyDown={step}
                  />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {width > MAX_COLUMNS && <p className="muted">The first {MAX_COLUMNS} columns are shown.</p>}
      {height > room && <Button onClick={() => setRoom(room + PORTION)}>Show more rows</Button>}
    </>
  );
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

function columnName(index: number): string {
  return (index < 26 ? "" : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Enter and the arrows move up and down a column. Shift+Enter begins a line in the cell. */
function step(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key) || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  const cell = event.currentTarget.closest("td");
  const row = cell?.parentElement?.[event.key === "ArrowUp" ? "previousElementSibling" : "nextElementSibling"];
  row?.children[cell?.cellIndex ?? 0]?.querySelector("textarea")?.focus();
}
