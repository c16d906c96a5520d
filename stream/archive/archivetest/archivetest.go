//go:build linux

// Package archivetest gives tests an archive in a real ClickHouse.
package archivetest

import (
	"context"
	"log/slog"
	"testing"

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
