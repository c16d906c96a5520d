import { Hub } from "./hub";

const hub = new Hub();

// The types of a shared worker's scope cannot stand beside the DOM's in one project.
addEventListener("connect", (event) => {
  for (const port of (event as MessageEvent).ports) hub.attach(port);
});
