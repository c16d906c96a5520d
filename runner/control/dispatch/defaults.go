package dispatch

import (
	"context"

	"github.com/runwall/runwall/runner/control/internal/specfill"
	"github.com/runwall/runwall/schemas"
)

// WatchDefaultLimits calls changed with the limits of a run that asks for none, and again when the operator
// sets others, until ctx ends. A runner keeps sandboxes warm with them.
func (d *Dispatcher) WatchDefaultLimits(ctx context.Context, changed func(schemas.Limits)) error {
	return d.settings.WatchDefaults(ctx, func(limits schemas.Limits) { changed(specfill.FillLimits(limits, defaultLimits)) })
}
