package tasklist

import (
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/schemas"
)

const plan = "- [ ] ship\n\n```\n- [ ] an example\n```\n  1. [X] test  \n* [ ] ship\n- no box\n"

func TestAListIsReadHoweverItWasSaved(t *testing.T) {
	want := []schemas.PageTask{{Line: 1, Text: "ship"}, {Line: 6, Text: "test", Done: true}, {Line: 7, Text: "ship"}}
	for _, text := range []string{plan, "\ufeff" + strings.ReplaceAll(plan, "\n", "\r\n")} {
		if got := Parse(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestATickNeedsOneTask(t *testing.T) {
	for task, why := range map[string]string{"ship": "give its line", "an example": "no task"} {
		if _, err := Tick(plan, schemas.TaskTick{Task: task, Done: true}); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v, want %q", task, err, why)
		}
	}
}

func FuzzATickChangesOnlyItsTask(f *testing.F) {
	f.Add(plan)
	f.Fuzz(func(t *testing.T, text string) {
		for i, task := range Parse(text) {
			want := Parse(text)
			want[i].Done = !task.Done
			ticked, err := Tick(text, schemas.TaskTick{Task: task.Text, Line: task.Line, Done: !task.Done})
			if got := Parse(ticked); err != nil || len(ticked) != len(text) || !slices.Equal(got, want) {
				t.Fatalf("ticking %+v: got %+v, %v", task, got, err)
			}
		}
	})
}
