import type { Workspace } from "../api/wire.gen";

/** The statuses that each filter shows. */
export const filters: Record<string, readonly string[] | undefined> = {
  all: undefined,
  running: ["starting", "running"],
  stopping: ["stopping"],
  stopped: ["stopped", "failed"],
};

type Order = (a: Workspace, b: Workspace) => number;

const byActivity: Order = (a, b) => Date.parse(b.active_at) - Date.parse(a.active_at);

const orders: Record<string, Order> = {
  newest: (a, b) => Date.parse(b.created_at) - Date.parse(a.created_at),
  name: (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }),
};

export function arrange(all: readonly Workspace[], filter: string, search: string, sort: string): Workspace[] {
  const statuses = Object.hasOwn(filters, filter) ? filters[filter] : undefined;
  const text = search.trim().toLowerCase();
  return all
    .filter(({ status }) => statuses?.includes(status) ?? true)
    .filter(({ id, name }) => id.includes(text) || name.toLowerCase().includes(text))
    .sort((Object.hasOwn(orders, sort) && orders[sort]) || byActivity);
}
