import { createContext, useContext } from "react";
import { api, statusOf } from "./http";
import type { Me } from "./wire.gen";

/** What a role may do beyond looking. The server decides; pages ask only so as not to offer what it would refuse. */
export type Right = "act" | "manage" | "own";

const rolesWith: Record<Right, readonly string[]> = {
  act: ["owner", "admin", "engineer"],
  manage: ["owner", "admin"],
  own: ["owner"],
};

export const MeContext = createContext<Me | null>(null);

/** Who is signed in, or null if nobody is. */
export async function fetchMe(): Promise<Me | null> {
  try {
    return await api<Me>("/me");
  } catch (error) {
    if (statusOf(error) === 401) return null;
    throw error;
  }
}

/** Who is signed in. Pages are drawn only once somebody is. */
export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error("useMe was called outside the signed-in shell");
  return me;
}

export function useMay(right: Right): boolean {
  return rolesWith[right].includes(useMe().role);
}
