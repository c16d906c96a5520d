// Runs a command in a sandbox and follows it, with the browser's own EventSource. That cannot send a token, so this
// goes by the dashboard's cookie: serve the page from Runwall's origin, such as under a path of your proxy.

export interface RunEvent {
  type: string;
  /** A notice has none. */
  seq?: number;
  text?: string;
  status?: string;
  exit_code?: number;
}

/** Resolves to the run's last event. */
export async function run(command: string[], print: (text: string) => void): Promise<RunEvent> {
  const answer = await fetch("/api/v1/runs", { method: "POST", body: JSON.stringify({ command }) });
  const { id, detail } = (await answer.json()) as { id: string; detail: string };
  if (!answer.ok) throw new Error(detail);

  return new Promise((resolve, reject) => {
    // When its connection breaks, an EventSource goes on after the last event by itself.
    const source = new EventSource(`/api/v1/runs/${id}/events`);
    source.onmessage = (message: MessageEvent<string>): void => {
      const event = JSON.parse(message.data) as RunEvent;
      if (event.type === "output") print(event.text ?? "");
      if (event.type === "end") {
        source.close();
        resolve(event);
      }
    };
    source.onerror = (): void => {
      if (source.readyState === EventSource.CLOSED) reject(new Error(`the stream of run ${id} was refused`));
    };
  });
}
