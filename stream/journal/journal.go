// Package journal keeps who changed what in the administration of a tenant, or of the installation.
package journal

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
)

const (
	keptFor = 400 * 24 * time.Hour
	// maxListed bounds what List returns.
	maxListed = 5000
)

// Journal holds entries by the tenant of whoever made them. Its user checks who may read it.
type Journal struct {
	entries *state.Table[[]schemas.JournalEntry]
}

// Open opens the journal that is kept in a table.
func Open(ctx context.Context, b *bus.Bus, table string) (*Journal, error) {
	entries, err := state.Open[[]schemas.JournalEntry](ctx, b, table, state.TTL(keptFor))
	return &Journal{entries}, err
}

// Close stops following the table.
func (j *Journal) Close() error { return j.entries.Close() }

// Note records amendments that the caller makes together. It does so even if the caller has hung up.
func (j *Journal) Note(ctx context.Context, caller schemas.Caller, amendments ...schemas.Amendment) error {
	entries, now := make([]schemas.JournalEntry, len(amendments)), time.Now().UTC()
	for i, amendment := range amendments {
		entries[i] = schemas.JournalEntry{At: now, By: caller.User, Amendment: amendment}
	}
	return j.entries.Create(context.WithoutCancel(ctx), state.Key(string(caller.Tenant), rand.Text()), entries)
}

// List returns a tenant's entries, the most recent first.
func (j *Journal) List(ctx context.Context, tenant schemas.TenantID) ([]schemas.JournalEntry, error) {
	noted, err := j.entries.List(ctx, state.Key(tenant))
	entries := slices.Concat(noted...)
	slices.SortStableFunc(entries, func(a, b schemas.JournalEntry) int { return b.At.Compare(a.At) })
	return entries[:min(len(entries), maxListed)], err
}
