import { Hub } from "./hub";

/** One for each tenant, since a browser may sign in to another while a tab still shows the first. */
const hubs = new Map<string, Hub>();

/** A tab names its tenant, and hands over the port on which it will talk to that hub. */
function join({ data: tenant, ports }: MessageEvent<string>): void {
  const hub = hubs.get(tenant) ?? new Hub();
  hubs.set(tenant, hub);
  for (const port of ports) hub.attach(port);
}

// The types of a shared worker's scope cannot stand beside the DOM's in one project.
addEventListener("connect", (event) => {
  for (const port of (event as MessageEvent).ports) port.onmessage = join;
});
