package client

import (
	"context"
	"net/http"

	"github.com/runwall/runwall/schemas"
)

// Budget returns the tenant's monthly budget, and what this month has cost.
func (c *Client) Budget(ctx context.Context) (schemas.Budget, error) {
	return get[schemas.Budget](ctx, c, "/budget", nil)
}

// SetBudget sets the tenant's monthly budget, in US dollars. 0 removes it.
func (c *Client) SetBudget(ctx context.Context, usd float64) (schemas.Budget, error) {
	return send[schemas.Budget](ctx, c, http.MethodPut, "/budget", schemas.BudgetRequest{MonthlyUSD: &usd})
}
