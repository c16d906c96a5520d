import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/http";
import type { Maintenance } from "../api/wire.gen";
import { Notice } from "../ui/states";
import "./banner.css";

const REFRESH_MS = 15_000;

/** Tells everybody of maintenance, above whichever page they are on. */
export function MaintenanceBanner(): ReactNode {
  const { data } = useQuery({
    queryKey: ["admin", "maintenance"],
    queryFn: ({ signal }) => api<Maintenance>("/maintenance", { signal }),
    refetchInterval: REFRESH_MS,
  });
  if (!data?.on) return null;
  return (
    <aside className="maintenance-banner" aria-label="Maintenance">
      <Notice tone="warn">
        {data.message} <strong>{data.notice}</strong>
      </Notice>
    </aside>
  );
}
