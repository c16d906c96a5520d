package display_test

import (
	"encoding/json/v2"
	"os"
	"testing"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
)

func TestEventsLookAsTheGoldenFileSays(t *testing.T) {
	data, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name  string        `json:"name"`
		TTY   bool          `json:"tty"`
		Event schemas.Event `json:"event"`
		Shown string        `json:"shown"`
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		if got := string(display.Append(nil, &c.Event, c.TTY)); got != c.Shown {
			t.Errorf("%s: got %q, want %q", c.Name, got, c.Shown)
		}
	}
}
