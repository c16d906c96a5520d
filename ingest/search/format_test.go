//go:build linux

package search_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/archive/archivetest"
	"github.com/runwall/runwall/stream/clickhouse"
	"github.com/runwall/runwall/stream/streamtest"
)

const goldenPath = "../../schemas/formats/history.golden.jsonl"

var update = flag.Bool("update", false, "write the golden file of a new format")

func TestRowsAreStoredAsTheGoldenFileSays(t *testing.T) {
	t.Parallel()
	a := archivetest.Open(t)
	run := schemas.Run{ID: "7hq2m0xa7hq2m0xa7hq2", Tenant: "acme", Name: "Build", Cols: 20, Rows: 2, Labels: map[string]string{"team": "db"}}
	piece := archivetest.Piece(t, run, start, out("OK\tone\nTw"), out("o\x1b[3"), schemas.Event{Type: schemas.EventUsage, CostUSD: new(0.5)})
	archivetest.Put(t, a, piece)
	index := newIndex(t, a)
	index.SaveAfter(0)
	archivetest.Background(t, index.Run)
	streamtest.Eventually(t, "the run is indexed", func() bool { return index.Unfinished(t) == 0 })

	var got []string
	// A summary is the API's JSON, which may gain fields.
	for _, rows := range []clickhouse.Literal{
		"SELECT * FROM events WHERE seq > 1", "SELECT * EXCEPT summary FROM runs", "SELECT * FROM search_text", "SELECT * FROM search_progress",
	} {
		lines, err := clickhouse.Select(t.Context(), a.DB(), clickhouse.Value[string], "SELECT formatRow('JSONEachRow', *) FROM (? ORDER BY seq)", rows)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, lines...)
	}
	if *update {
		if err := os.WriteFile(goldenPath, []byte(strings.Join(got, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(goldenPath)
	if diff := cmp.Diff(string(want), strings.Join(got, "")); diff != "" || err != nil {
		t.Errorf("a change of the rows needs a migration: error %v, and -want +got:\n%s", err, diff)
	}
}
