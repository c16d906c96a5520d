package meters

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/runwall/runwall/runner/control/plans"
	"github.com/runwall/runwall/runner/control/tend"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

const (
	// abandonedAfter is how long a meter waits for its run.
	abandonedAfter = 10 * time.Minute
	// doubtFor is how long after its own start the loop doubts that an older run is still awake: the machine may have
	// been off, and its runner has yet to say so.
	doubtFor = time.Minute
)

// Tend charges runs as their time and their costs grow, until ctx ends. It follows no run before there is a meter.
func (m *Meters) Tend(ctx context.Context) error {
	due, began := tend.NewSet[runRef](), time.Now()
	need, watchRuns := tend.OnDemand(func(ctx context.Context) error { return m.watchRuns(ctx, due) })
	return due.Run(ctx, m.cfg.Bus.Logger, func(ctx context.Context, ref runRef) (time.Duration, error) { return m.tend(ctx, ref, began) },
		func(ctx context.Context) error {
			return m.table.Watch(ctx, "", func(key string, fitted *meter) {
				if parts := state.Parts(key); fitted != nil {
					need()
					due.Add(runRef{schemas.TenantID(parts[0]), schemas.RunID(parts[1])}, time.Second)
				}
			})
		},
		watchRuns,
	)
}

func (m *Meters) watchRuns(ctx context.Context, due *tend.Set[runRef]) error {
	type reading struct {
		status schemas.Status
		cost   float64
	}
	seen := map[schemas.RunID]reading{}
	return m.cfg.Record.WatchAll(ctx, func(run schemas.Run) {
		if now := (reading{run.Status, costOf(&run)}); run.Payer != "" && now != seen[run.ID] {
			due.Add(runRef{run.Tenant, run.ID}, 0)
			if seen[run.ID] = now; run.Status.Ended() {
				delete(seen, run.ID)
			}
		}
	})
}

func (m *Meters) tend(ctx context.Context, ref runRef, began time.Time) (again time.Duration, _ error) {
	fitted, _, err := m.table.Get(ctx, ref.key())
	if errors.Is(err, state.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	run, err := m.cfg.Record.Run(ctx, schemas.System(ref.tenant), string(ref.id))
	switch {
	case schemas.StatusOf(err) == http.StatusNotFound && time.Since(fitted.At) < abandonedAfter:
		return abandonedAfter, nil
	case schemas.IsGone(err), err == nil && run.Payer == "":
		return 0, m.table.Delete(ctx, ref.key())
	case err != nil:
		return 0, err
	}
	doubted := run.DispatchedAt.Before(began) && time.Since(began) < doubtFor
	if err := errors.Join(m.chargeModel(ctx, &run), m.chargeTime(ctx, &run, fitted.Tariff, doubted)); err != nil {
		return 0, err
	}
	if run.Status.Ended() {
		return 0, m.table.Delete(ctx, ref.key())
	}
	if run.StartedAt != nil && fitted.Tariff.Payer != "" {
		again = plans.NextCharge(*run.StartedAt)
	}
	return again, m.stopIfSpent(ctx, &run)
}

func (m *Meters) stopIfSpent(ctx context.Context, run *schemas.Run) error {
	terms, err := m.cfg.Plans.Terms(ctx, run.Tenant, "", run.Payer)
	if refusal := terms.MaySpend(); err == nil && refusal != nil {
		_, err = m.cfg.End(ctx, run.Tenant, run.ID, schemas.Ending{Status: schemas.StatusStopped, Reason: schemas.ReasonBudget, Detail: refusal.Error()})
	}
	return err
}
