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
  const response = await call(apiUrl(path, query), {
    method,
    signal,
    ...(body !== undefined && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }),
  });
  const text = await reached(response.text(), signal);
  return (text === "" ? undefined : JSON.parse(text)) as T;
}

/** Fetches an address whose bodies need not be JSON, and returns a success or throws an ApiError. */
export async function call(url: string, init: RequestInit = {}): Promise<Response> {
  const response = await reached(fetch(url, init), init.signal);
  if (response.ok) return response;
  const detail = problemDetail(await reached(response.text(), init.signal));
  throw new ApiError(response.status, detail ?? `The server answered with status ${response.status}.`);
}

function reached<T>(attempt: Promise<T>, signal?: AbortSignal | null): Promise<T> {
  return attempt.catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, "The server cannot be reached.");
  });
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

/** How long to wait after so many failures. It doubles, and is jittered so that browsers do not all return at once. */
export function retryPause(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** failures) * (0.5 + Math.random() / 2);
}

function problemDetail(text: string): string | undefined {
  try {
    const { detail } = JSON.parse(text) as { detail?: unknown };
    return typeof detail === "string" ? detail : undefined;
  } catch {
    return undefined; // a proxy's own error page
  }
}
