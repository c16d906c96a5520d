import type { Want } from "./messages";

/** Shares a limited number of live slots out: by rank, and within a rank in the order of asking. */
export class Slots {
  /** Every run that is wanted, in the order of asking. */
  #queue: string[] = [];

  /** Returns the runs that hold a slot, given what all tabs now want. */
  assign(wants: readonly Want[], cap: number): Set<string> {
    const ranks = new Map<string, number>();
    for (const { id, rank } of wants) ranks.set(id, Math.min(rank, ranks.get(id) ?? rank));
    this.#queue = [...new Set([...this.#queue.filter((id) => ranks.has(id)), ...ranks.keys()])];
    return new Set(this.#queue.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0)).slice(0, cap));
  }
}
