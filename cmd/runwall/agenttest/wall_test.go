//go:build agents

package agenttest

import (
	"bufio"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/agenttest/standin"
	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// watchWall reads the stream that the wall does, until the run has ended. It returns the tile's last summary and the run's events.
func watchWall(t *testing.T, server *servertest.Server, id schemas.RunID) (summary schemas.Run, events []schemas.Event) {
	t.Helper()
	request, err := http.NewRequestWithContext(servertest.Context(t), http.MethodGet, server.URL+"/api/v1/stream?live=1&runs="+string(id), nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+server.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		data, isData := strings.CutPrefix(lines.Text(), "data: ")
		if !isData {
			continue
		}
		var event schemas.Event
		if err := json.Unmarshal([]byte(data), &event); err != nil {
			t.Fatalf("%v in %s", err, data)
		}
		if event.Seq > 0 {
			events = append(events, event)
		} else if event.Summary != nil && event.Summary.ID == id {
			summary = *event.Summary
		}
		if summary.EndedAt != nil && len(ofType(events, schemas.EventEnd)) > 0 {
			return summary, events
		}
	}
	t.Fatalf("the stream (%s) ended before the run: %v\n%s", response.Status, lines.Err(), transcript(events))
	return summary, events
}

func ofType(events []schemas.Event, kind schemas.EventType) []schemas.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e schemas.Event) bool { return e.Type != kind })
}

func transcript(events []schemas.Event) string {
	var text strings.Builder
	for _, e := range events {
		if e.Text != "" && e.Type != schemas.EventRaw {
			fmt.Fprintf(&text, "%s: %s\n", e.Type, e.Text)
		}
	}
	return text.String()
}

// offered names each tool that any request offered the model.
func offered(model *standin.Server) (names []string) {
	for _, exchange := range model.Exchanges() {
		names = append(names, exchange.Tools...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
