package dispatch

import (
	"context"
	"time"

	"github.com/runwall/runwall/schemas"
)

// DispatchBegun is Dispatch for an external run that began before Runwall heard of it, and whose id was noted
// beforehand. Called again with that id, it returns the same run.
func (d *Dispatcher) DispatchBegun(ctx context.Context, caller schemas.Caller, id schemas.RunID, spec schemas.RunSpec, began time.Time) (schemas.Run, error) {
	spec.External = true
	plan, err := d.plan(ctx, caller, spec)
	if err != nil {
		return schemas.Run{}, err
	}
	plan.began = began
	return d.start(ctx, id, plan)
}
