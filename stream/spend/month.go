package spend

import (
	"context"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/archive"
	"github.com/runwall/runwall/stream/clickhouse"
)

const costsSince = `
	SELECT if(status IN ('queued', 'running') OR updated_at > now() - INTERVAL 1 HOUR, id, '') AS key,
		ifNull(sum(cost_usd), 0), sum(carried_cost)
	FROM (SELECT * FROM runs FINAL WHERE ? AND cost_usd IS NOT NULL) AS picked LEFT JOIN (?) AS carried USING id
	GROUP BY key`

// Costs is what a tenant's runs have cost, in a form that newer figures can be laid over.
type Costs struct {
	// Recent holds the cost of each run that is open, or changed within the last hour.
	Recent map[schemas.RunID]float64
	// Rest is the cost of all others, less what any run reports again of an earlier one.
	Rest float64
}

// Costs returns the costs of the archived runs that were dispatched since a moment.
func (l *Ledger) Costs(ctx context.Context, tenant schemas.TenantID, since time.Time) (Costs, error) {
	costs := Costs{Recent: map[schemas.RunID]float64{}}
	carried := clickhouse.SQL(carriedOver, archive.RunsOf(tenant, schemas.RunFilter{}))
	_, err := clickhouse.Select(ctx, l.db, func(scan clickhouse.Scanner) (none struct{}, _ error) {
		var id string
		var cost, repeated float64
		err := scan(&id, &cost, &repeated)
		if costs.Rest -= repeated; id == "" {
			costs.Rest += cost
		} else {
			costs.Recent[schemas.RunID(id)] = cost
		}
		return none, err
	}, costsSince, archive.RunsOf(tenant, schemas.RunFilter{Since: since}), carried)
	return costs, err
}
