package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runwall/runwall/runner/control/internal/specfill"
	"github.com/runwall/runwall/runner/control/ready"
	"github.com/runwall/runwall/runner/control/settings"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// seatHeld is how long a seat is kept for a run that has yet to appear.
const seatHeld = 30 * time.Second

// seat is a run that was lately let in under its user's limit. All of a user's are one value, so that the limit
// holds however many ask at once, on however many walls.
type seat struct {
	Run schemas.RunID `json:"run"`
	At  time.Time     `json:"at"`
}

// Settings returns the installation's settings, which the gate enforces.
func (d *Dispatcher) Settings() *settings.Store { return d.settings }

// applySettings fills in the operator's defaults, after the definition's.
func (p *plan) applySettings(current *settings.Settings) {
	if p.spec.Labels[schemas.WorkflowLabel] != "" {
		p.spec.Limits = specfill.FillLimits(p.spec.Limits, current.Scenarios[schemas.ScenarioRoutine])
	}
	p.spec.Limits = specfill.FillLimits(p.spec.Limits, current.Defaults)
	ready.GiveEffort(&p.spec, current.Effort)
	p.maxAgents = current.AgentsPerUser
}

// takeSeat refuses an agent whose user has as many as the operator allows.
func (d *Dispatcher) takeSeat(ctx context.Context, id schemas.RunID, p *plan) error {
	if p.maxAgents == 0 || p.spec.Kind != schemas.KindAgent {
		return nil
	}
	_, err := d.seats.Upsert(ctx, state.Key(string(p.tenant), p.user), func(seats *[]seat) error {
		*seats = slices.DeleteFunc(*seats, func(s seat) bool { return time.Since(s.At) > seatHeld })
		open, err := d.agentsOf(ctx, p, *seats)
		if delete(open, id); err == nil && len(open) >= p.maxAgents {
			err = schemas.Limitedf("%s has as many agents at once as the operator allows, which is %d: wait for one to end, or stop one", p.user, p.maxAgents)
		}
		*seats = append(*seats, seat{id, time.Now()})
		return err
	})
	return err
}

// agentsOf returns the open agents of a plan's user, with those that have a seat and are not listed yet.
func (d *Dispatcher) agentsOf(ctx context.Context, p *plan, seats []seat) (map[schemas.RunID]bool, error) {
	runs, err := d.cfg.Log.Summaries(ctx, p.tenant)
	if err != nil {
		return nil, err
	}
	open, listed := map[schemas.RunID]bool{}, map[schemas.RunID]bool{}
	for i := range runs {
		if run := &runs[i]; run.User == p.user && run.Kind == schemas.KindAgent && run.Class != schemas.ClassExternal {
			if listed[run.ID] = true; !run.Status.Ended() {
				open[run.ID] = true
			}
		}
	}
	for _, s := range seats {
		if listed[s.Run] {
			continue
		}
		if run, err := d.run(ctx, p.tenant, s.Run); err != nil && !errors.Is(err, schemas.ErrRunNotFound) {
			return nil, err
		} else if !run.Status.Ended() {
			open[s.Run] = true
		}
	}
	return open, nil
}
