#!/usr/bin/env bash
# Runs its arguments in a sandbox, prints the output as it comes, and exits as the run did. It needs curl and jq.
set -euo pipefail

api() {
	# The token comes through a pipe, so that ps does not show it.
	curl --silent --show-error --fail-with-body --no-buffer \
		--header @<(echo "Authorization: Bearer $RUNWALL_TOKEN") "$RUNWALL_URL/api/v1$1" "${@:2}"
}

spec=$(for word; do jq --null-input --arg word "$word" '$word'; done | jq --slurp '{command: .}')
run=$(api /runs --data-binary "$spec") || { echo "$run" >&2; exit 1; }
id=$(jq -r .id <<<"$run")

api "/runs/$id/events" |
	jq --raw-input --unbuffered --join-output 'select(startswith("data:"))[5:] | fromjson | select(.type == "output").text // empty'

exit "$(api "/runs/$id" | jq 'if .status == "completed" then 0 elif .exit_code > 0 then .exit_code else 1 end')"
