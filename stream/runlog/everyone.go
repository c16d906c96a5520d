package runlog

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// OpenRuns returns the queued and running runs of every tenant, as up to date as Summaries.
func (l *Log) OpenRuns(ctx context.Context) (runs []schemas.Run, _ error) {
	stored, err := l.summaries.table.List(ctx, "")
	for i := range stored {
		if !stored[i].Run.Status.Ended() {
			runs = append(runs, stored[i].Run)
		}
	}
	return runs, err
}
