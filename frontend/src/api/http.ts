/** A refusal by the server, with its own words as the message. Status 0 means that it could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Query parameters. Those that are empty or undefined are left out. */
export type Query = Record<string, string | number | boolean | readonly string[] | null | undefined>;

export interface RequestOptions {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  query?: Query;
  /** Sent as JSON. */
  body?: unknown;
  signal?: AbortSignal;
}

/** The address of an API route, for links and downloads. `path` begins after /api/v1. */
export function apiUrl(path: string, query: Query = {}): string {
  const params = new URLSearchParams();
  for (const [key, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) {
      if (value !== "") params.append(key, String(value));
    }
  }
  return `/api/v1${path}${params.size > 0 ? `?${params}` : ""}`;
}

/** Calls a route and returns its JSON, or throws an ApiError. Pass what a user wrote through encodeURIComponent. */
export async function api<T = void>(path: string, { method, query, body, signal }: RequestOptions = {}): Promise<T> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(apiUrl(path, query), {
      method,
      signal,
      ...(body !== undefined && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }),
    });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, "The server cannot be reached.");
  }
  if (!response.ok) {
    throw new ApiError(response.status, problemDetail(text) ?? `The server answered with status ${response.status}.`);
  }
  return (text === "" ? undefined : JSON.parse(text)) as T;
}

/** The HTTP status behind an error, if it came from the API. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof ApiError ? error.status : undefined;
}

/** Whether the same request may work later. */
export function isTemporary(error: unknown): boolean {
  const status = statusOf(error);
  return status !== undefined && (status === 0 || status === 429 || status >= 500);
}

function problemDetail(text: string): string | undefined {
  try {
    const { detail } = JSON.parse(text) as { detail?: unknown };
    return typeof detail === "string" ? detail : undefined;
  } catch {
    return undefined; // a proxy's own error page
  }
}
