import type { Row } from "./rows";

/** Makes a row's element. What the run wrote only ever becomes a text node. */
export function rowElement(row: Row): HTMLElement {
  const element = document.createElement("div");
  for (const { text, color, background, classes } of row) {
    if (!color && !background && !classes) {
      element.append(text);
      continue;
    }
    const span = element.appendChild(document.createElement("span"));
    span.textContent = text;
    if (classes) span.className = classes;
    if (color) span.style.color = color;
    if (background) span.style.backgroundColor = background;
  }
  element.append("\n"); // so that rows stay apart in textContent, and an empty one has height
  return element;
}

/** Keeps an element's children equal to a list of rows. A row that only moved keeps its element, and so its layout. */
export class RowList {
  #drawn: { key: string; element: HTMLElement }[] = [];

  constructor(private readonly parent: HTMLElement) {}

  draw(rows: readonly Row[]): void {
    const old = this.#drawn;
    let next = 0;
    this.#drawn = rows.map((row) => {
      const key = keyOf(row);
      const found = old.findIndex((drawn, index) => index >= next && drawn.key === key);
      const kept = old[found];
      if (!kept) {
        return { key, element: this.parent.insertBefore(rowElement(row), old[next]?.element ?? null) };
      }
      for (const passed of old.slice(next, found)) passed.element.remove();
      next = found + 1;
      return kept;
    });
    for (const left of old.slice(next)) left.element.remove();
  }
}

function keyOf(row: Row): string {
  let key = "";
  for (const span of row) key += `${span.color}\0${span.background}\0${span.classes}\0${span.text}\0`;
  return key;
}
