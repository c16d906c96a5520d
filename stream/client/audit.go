package client

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// Audit returns what a run has tried so far, with like attempts as one entry.
func (c *Client) Audit(ctx context.Context, id schemas.RunID) ([]schemas.AuditEntry, error) {
	return get[[]schemas.AuditEntry](ctx, c, runPath(id)+"/audit", nil)
}
