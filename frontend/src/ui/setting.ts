import { Signal } from "./signal";
import { recall, remember, storageKey } from "./storage";

/** A choice that this browser remembers, and that all its tabs follow. */
export class Setting<T extends string | number> extends Signal<T> {
  readonly #name: string;

  /** `parse` is handed whatever is stored, or null, and must return a valid value. */
  constructor(name: string, parse: (stored: string | null) => T) {
    super(parse(recall("localStorage", name)));
    this.#name = name;
    addEventListener("storage", (event) => {
      if (event.key === storageKey(name)) super.set(parse(event.newValue));
    });
  }

  readonly choose = (value: T): void => {
    remember("localStorage", this.#name, String(value));
    this.set(value);
  };
}

/** A setting that is one of a few words, the first by default. */
export function choiceSetting<const T extends string>(name: string, choices: readonly [T, ...T[]]): Setting<T> {
  return new Setting(name, (stored) => choices.find((choice) => choice === stored) ?? choices[0]);
}
