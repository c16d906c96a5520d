//go:build linux

// Package archivetest gives tests an archive in a real ClickHouse.
package archivetest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/archive"
	"github.com/runwall/runwall/stream/clickhouse"
	"github.com/runwall/runwall/stream/libexec/libexectest"
)

// Open returns an empty archive in a ClickHouse of its own, which stops when the test ends.
func Open(t testing.TB) *archive.Archive {
	t.Helper()
	a, _ := OpenWithChild(t)
	return a
}

// OpenWithChild is Open for a test that also kills ClickHouse.
func OpenWithChild(t testing.TB) (*archive.Archive, *clickhouse.Child) {
	t.Helper()
	child, err := clickhouse.Start(context.Background(), t.TempDir(), libexectest.Dir(t), slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { child.Close() })
	db, err := clickhouse.Open(child.Options())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if err := db.Prepare(context.Background()); err != nil {
		t.Fatal(err)
	}
	return archive.Open(db), child
}

// Piece makes a whole piece of a run's first events. It numbers them, dates those that have no time a
// second apart from the start's, and folds them into the summary.
func Piece(t testing.TB, run schemas.Run, start time.Time, events ...schemas.Event) archive.Piece {
	t.Helper()
	piece := archive.Piece{Events: append([]schemas.Event{{Type: schemas.EventStart, Summary: &run}}, events...)}
	for i := range piece.Events {
		e := &piece.Events[i]
		if e.Run, e.Seq = run.ID, schemas.Cursor(i+1); e.At.IsZero() {
			e.At = start.Add(time.Duration(i) * time.Second).UTC().Truncate(time.Microsecond)
		}
		if err := piece.Run.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	return piece
}

// Put archives pieces.
func Put(t testing.TB, a *archive.Archive, pieces ...archive.Piece) {
	t.Helper()
	if err := a.Put(t.Context(), pieces...); err != nil {
		t.Fatal(err)
	}
}

// Background runs work until the test ends, or until the function that it returns is called.
func Background(t testing.TB, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	group := conc.NewWaitGroup()
	group.Go(func() {
		if err := work(ctx); ctx.Err() == nil {
			t.Errorf("a loop ended early: %v", err)
		}
	})
	stop = func() {
		cancel()
		group.Wait()
	}
	t.Cleanup(stop)
	return stop
}
