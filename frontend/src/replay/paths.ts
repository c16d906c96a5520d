/** The dashboard's path of a run's own page. */
export function runPagePath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}
