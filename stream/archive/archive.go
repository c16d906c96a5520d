// Package archive keeps runs in ClickHouse for as long as their tenant wants them: it fills the
// tables from the log, reads them by cursor, adds up spend, and removes runs.
//
// A method that takes a tenant is for Runwall's own parts, which have checked the caller.
// While ClickHouse is away, every method returns clickhouse.ErrAway.
package archive

import (
	"context"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/clickhouse"
)

// Archive is the history of all tenants' runs.
type Archive struct {
	db *clickhouse.DB
}

// Open returns the archive in db.
func Open(db *clickhouse.DB) *Archive { return &Archive{db: db} }

// DB returns the database, for tables that are derived from the archive.
func (a *Archive) DB() *clickhouse.DB { return a.db }

// Piece is consecutive events of one run, with the run's summary after the last of them.
type Piece struct {
	Run    schemas.Run
	Events []schemas.Event
}

// Put stores pieces durably. Storing one again changes nothing. A run's summary is never ahead of its events.
func (a *Archive) Put(ctx context.Context, pieces ...Piece) error {
	if err := a.putEvents(ctx, pieces); err != nil {
		return err
	}
	return a.putRuns(ctx, pieces)
}
