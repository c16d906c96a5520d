import { expect, test } from "vitest";
import golden from "../../../stream/display/testdata/golden.json";
import type { Event } from "../api/wire.gen";
import { display } from "./display";

test.each(golden)("$name, as on the server", ({ event, tty, shown }) => {
  expect(new TextDecoder().decode(display(event as Event, tty))).toBe(shown);
});
