import { Signal } from "./signal";

/** A choice that this browser remembers, and that all its tabs follow. */
export class Setting<T extends string | number> extends Signal<T> {
  readonly #key: string;

  /** `parse` is handed whatever is stored, or null, and must return a valid value. */
  constructor(name: string, parse: (stored: string | null) => T) {
    const key = `runwall.${name}`;
    super(parse(withStorage((storage) => storage.getItem(key)) ?? null));
    this.#key = key;
    addEventListener("storage", (event) => {
      if (event.key === key) super.set(parse(event.newValue));
    });
  }

  readonly choose = (value: T): void => {
    withStorage((storage) => storage.setItem(this.#key, String(value)));
    this.set(value);
  };
}

/** A setting that is one of a few words, the first by default. */
export function choiceSetting<const T extends string>(name: string, choices: readonly [T, ...T[]]): Setting<T> {
  return new Setting(name, (stored) => choices.find((choice) => choice === stored) ?? choices[0]);
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined; // storage is blocked or full: the choice lasts as long as the page
  }
}
