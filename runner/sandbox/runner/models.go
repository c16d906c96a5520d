//go:build linux

package runner

import (
	"context"
	"net/http"
	"sync"

	"github.com/runwall/runwall/ingest/agents"
	"github.com/runwall/runwall/runner/control/modelapi"
	"github.com/runwall/runwall/runner/sandbox/gateway"
	"github.com/runwall/runwall/runner/sandbox/internal/wire"
	"github.com/runwall/runwall/schemas"
)

// modelCaller is a run as the gateway sees it.
type modelCaller struct {
	x                 *execution
	unpriced, guessed sync.Once
}

func (x *execution) modelAPIs() []modelapi.API {
	apis, _ := modelapi.Parse(x.launch.Spec.Gateway) // dispatch has checked it
	return apis
}

// gatewayEnv returns the variables that the guest completes with the address at which it listens.
func (x *execution) gatewayEnv() []string { return gateway.Env(x.modelAPIs(), wire.GatewayOrigin) }

func (x *execution) openDoor() *gateway.Door {
	return x.runner.Gateway.Door(&modelCaller{x: x}, x.modelAPIs())
}

func (c *modelCaller) Admit(ctx context.Context, api modelapi.API, unpriced string) (string, error) {
	x := c.x
	spent, err := x.runner.Budgets.Check(ctx, x.Tenant, x.ID)
	if spent != nil {
		x.stop(*spent)
		return "", schemas.Problemf(http.StatusPaymentRequired, "%s", spent.Detail)
	} else if err != nil {
		return "", err
	}
	if unpriced != "" && (x.launch.Spec.Budget > 0 || x.launch.Origin.MissionBudget > 0) {
		refusal := schemas.Forbiddenf("the cost of the model %.100q cannot be known, so a run with a budget may not call it: the operator can give its price with serve --prices", unpriced)
		c.unpriced.Do(func() { x.notify(ctx, schemas.LevelWarning, "The gateway refused a request: "+refusal.Error()) })
		return "", refusal
	}
	return x.runner.Dispatcher.GatewayKey(ctx, x.Tenant, api)
}

func (c *modelCaller) Meter(ctx context.Context, model string, more agents.Totals) error {
	return c.x.pipeline.Meter(ctx, model, more)
}

// Settle does not stop a run that has just spent its budget: it gets a moment to read the reply that it paid for.
func (c *modelCaller) Settle(ctx context.Context, guessed bool) {
	x := c.x
	if guessed {
		c.guessed.Do(func() {
			x.notify(ctx, schemas.LevelInfo, "A reply of the model ended without telling its usage, so the gateway estimated that from its size.")
		})
	}
	if spent, _ := x.runner.Budgets.Check(ctx, x.Tenant, x.ID); spent != nil { // if this fails, the next request is checked too
		x.spent.CompareAndSwap(nil, spent)
	}
}

func (c *modelCaller) Note(attempt schemas.Audit) { c.x.audit(attempt) }
