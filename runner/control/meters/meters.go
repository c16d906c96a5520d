// Package meters charges payers for their runs, and stops the runs of a payer whose credits are used up.
//
// A run that has a payer gets a meter before it exists, and loses it after its last charge. So no run is
// missed, however long no process tends the meters.
package meters

import (
	"context"
	"errors"
	"time"

	"github.com/runwall/runwall/runner/control/plans"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/record"
	"github.com/runwall/runwall/stream/state"
)

// Config is what Meters work with.
type Config struct {
	Bus    *bus.Bus
	Record *record.Record
	Plans  *plans.Store
	// End ends a run.
	End func(context.Context, schemas.TenantID, schemas.RunID, schemas.Ending) (schemas.Run, error)
}

// Meters holds those of every tenant.
type Meters struct {
	cfg   Config
	table *state.Table[meter]
}

type meter struct {
	At time.Time `json:"at"`
	// Tariff is zero where the run's time is not charged: in a workspace, or as a session's message outside one.
	Tariff plans.Tariff `json:"tariff,omitzero"`
}

type runRef struct {
	tenant schemas.TenantID
	id     schemas.RunID
}

func (r runRef) key() string { return state.Key(string(r.tenant), string(r.id)) }

// Open opens the meters. One process of an installation must also run Tend.
func Open(ctx context.Context, cfg Config) (*Meters, error) {
	table, err := state.Open[meter](ctx, cfg.Bus, "meters")
	return &Meters{cfg: cfg, table: table}, err
}

// Close stops following the table.
func (m *Meters) Close() error { return m.table.Close() }

// Fit gives a meter to a run that is about to be made. It may be repeated.
func (m *Meters) Fit(ctx context.Context, tenant schemas.TenantID, id schemas.RunID, tariff plans.Tariff) error {
	err := m.table.Create(ctx, runRef{tenant, id}.key(), meter{time.Now(), tariff})
	if errors.Is(err, state.ErrExists) {
		return nil
	}
	return err
}
