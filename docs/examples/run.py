#!/usr/bin/env python3
"""Runs its arguments in a sandbox, prints the output as it comes, and exits as the run did."""

import base64
import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request


def call(path, body=None):
    request = urllib.request.Request(
        os.environ["RUNWALL_URL"] + "/api/v1" + path,
        data=body and json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ["RUNWALL_TOKEN"]},
    )
    return urllib.request.urlopen(request, timeout=60)  # No stream is silent for more than 10 s.


def events(run):
    """Yields each event once and in order, and goes on from its cursor when the connection breaks."""
    cursor = 0
    while True:
        try:
            with call(f"/runs/{run}/events?after={cursor}") as stream:
                for line in stream:
                    # A line without its end was cut short, and comes again.
                    if line.startswith(b"data:") and line.endswith(b"\n"):
                        event = json.loads(line[5:])
                        if "seq" in event:
                            cursor = event["seq"]
                            yield event
        except urllib.error.HTTPError as refusal:
            if refusal.code < 500 and refusal.code != 429:
                raise
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(1)


def main():
    with call("/runs", {"command": sys.argv[1:]}) as answer:
        run = json.load(answer)
    for event in events(run["id"]):
        if event["type"] == "output":
            sys.stdout.buffer.write(event.get("text", "").encode() or base64.b64decode(event.get("base64", "")))
            sys.stdout.flush()
        elif event["type"] == "end":
            return 0 if event["status"] == "completed" else event.get("exit_code") or 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except urllib.error.HTTPError as refusal:
        sys.exit(refusal.read().decode())
