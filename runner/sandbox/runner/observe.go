//go:build linux

package runner

import (
	"context"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/ingest/redact"
	"github.com/runwall/runwall/schemas"
)

// observe keeps the run's record and its marks. finish stops that, and hands the pipeline all that is left.
func (x *execution) observe(ctx context.Context, run *schemas.Run) (finish func()) {
	x.trail.mask = redact.New(x.launch.Masked)
	x.marks.restore(run.Attention)
	var group conc.WaitGroup
	observing, stop := context.WithCancel(ctx)
	group.Go(func() { x.keepRecord(observing) })
	group.Go(func() { x.watchWall(observing) })
	return func() {
		stop()
		group.Wait()
		x.writeTrail(ctx, true)
	}
}
