package runlog

import (
	"encoding/json/v2"
	"flag"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/schemas"
)

func TestLongEventsAreReadAsEncodingJSONReadsThem(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	piece := rapid.SampledFrom([]string{"a", "é", "\n", "\r", "\t", `"`, `\`, "\x1b", "\x00", "\xff", "u001b", "n", "{", `,"text":"`})
	rapid.Check(t, func(t *rapid.T) {
		text := func(name string) string { return strings.Join(rapid.SliceOf(piece).Draw(t, name), "") }
		e := schemas.Event{
			Seq: 1, Type: schemas.EventOutput, Tool: text("tool"), More: rapid.Bool().Draw(t, "more"),
			Text: text("before") + strings.Repeat("x", longLine) + text("after"),
		}
		if rapid.Bool().Draw(t, "nested") {
			e.Text, e.Spec = "", &schemas.RunSpec{Env: map[string]string{"a": "", "text": e.Text}}
		}
		line, err := appendEvent(nil, &e)
		if err != nil {
			t.Fatal(err)
		}
		var got, want schemas.Event
		if err, wantErr := decodeEvent(line, &got), json.Unmarshal(line, &want); err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v, %v\nwant %+v, %v", got, err, want, wantErr)
		}
	})
}

func FuzzDecodeEvent(f *testing.F) {
	f.Add(`a\n\u001b\"","more":true}`)
	f.Add(`cut short\`)
	f.Fuzz(func(t *testing.T, rest string) {
		line := []byte(`{"seq":1,"text":"` + strings.Repeat("x", longLine) + rest)
		var got, want schemas.Event
		if err := decodeEvent(line, &got); json.Unmarshal(line, &want) == nil && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	})
}
