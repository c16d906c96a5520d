import { setParams, useParam } from "../ui/params";
import type { RunViewProps } from "./RunView";

/** Ties a replay's position to the `t` of the address. */
export function useLinkedMoment(): Pick<RunViewProps, "offset" | "onOffset"> {
  const seconds = Number.parseFloat(useParam("t") ?? "");
  return {
    offset: seconds >= 0 ? seconds : undefined,
    onOffset: (offset) => setParams({ t: offset?.toString() ?? null }),
  };
}
