package dispatch

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// DispatchTerminal is Dispatch for a person's terminal in a workspace, a kind that no request can ask for by itself.
func (d *Dispatcher) DispatchTerminal(ctx context.Context, caller schemas.Caller, id schemas.RunID, spec schemas.RunSpec) (schemas.Run, error) {
	plan, err := d.plan(ctx, caller, spec)
	if err != nil {
		return schemas.Run{}, err
	}
	plan.spec.Kind = schemas.KindTerminal
	return d.start(ctx, id, plan)
}
