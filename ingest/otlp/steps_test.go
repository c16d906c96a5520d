package otlp

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/schemas"
)

func TestAReplyBelongsToTheTurnThatItShows(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	s := newSteps(&schemas.Run{DispatchedAt: at(1), UpdatedAt: at(10), Model: "m"}, true)
	for _, e := range []schemas.Event{
		{At: at(3), Type: schemas.EventMessage, Text: "looking"},
		{At: at(3), Type: schemas.EventTurn},
		{At: at(3), Type: schemas.EventUsage, Tokens: &schemas.Tokens{Output: 5}},
		{At: at(4), Type: schemas.EventToolCall, Tool: "ls", Call: "a"},
		{At: at(6), Type: schemas.EventToolResult, Call: "a"},
		{At: at(9), Type: schemas.EventMessage, Text: "done"},
		{At: at(9), Type: schemas.EventTurn},
		{At: at(9), Type: schemas.EventUsage, Tokens: &schemas.Tokens{Output: 7}},
	} {
		s.take(&e)
	}
	var got []string
	for _, span := range s.spans() {
		a := attributes(span.Attributes)
		got = append(got, fmt.Sprintf("%d-%d %s %d %s", span.StartTimeUnixNano/1e9, span.EndTimeUnixNano/1e9, span.Name, a.count(keyOutput), a.text(keyAnswers)))
	}
	if diff := cmp.Diff([]string{
		`1-4 chat m 5 [{"parts":[{"type":"text","content":"looking"}],"role":"assistant"}]`,
		"4-6 execute_tool ls 0 ",
		`6-9 chat m 2 [{"parts":[{"type":"text","content":"done"}],"role":"assistant"}]`,
	}, got); diff != "" {
		t.Error(diff)
	}
}
