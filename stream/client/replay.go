package client

import (
	"context"
	"net/url"
	"strconv"

	"github.com/runwall/runwall/schemas"
)

// Screen returns a run's screen at or near its latest event.
func (c *Client) Screen(ctx context.Context, id schemas.RunID) (schemas.Screen, error) {
	return get[schemas.Screen](ctx, c, runPath(id)+"/screen", nil)
}

// ScreenAt returns a run's screen so many seconds into it. A time past its end gives the last screen.
func (c *Client) ScreenAt(ctx context.Context, id schemas.RunID, seconds float64) (schemas.Screen, error) {
	return get[schemas.Screen](ctx, c, runPath(id)+"/screen", url.Values{"at": {strconv.FormatFloat(seconds, 'f', -1, 64)}})
}

// Frames returns the next changes of a run's screen. If the run has none yet, it waits a few seconds for one.
func (c *Client) Frames(ctx context.Context, id schemas.RunID, after schemas.Cursor) (schemas.FramePage, error) {
	return get[schemas.FramePage](ctx, c, runPath(id)+"/frames", url.Values{"after": {after.String()}, "wait": {"1"}})
}

// Timeline returns the next marks of a run.
func (c *Client) Timeline(ctx context.Context, id schemas.RunID, after schemas.Cursor) (schemas.MarkPage, error) {
	return get[schemas.MarkPage](ctx, c, runPath(id)+"/timeline", url.Values{"after": {after.String()}})
}

// Failure returns what tells why a run failed.
func (c *Client) Failure(ctx context.Context, id schemas.RunID) (schemas.Failure, error) {
	return get[schemas.Failure](ctx, c, runPath(id)+"/failure", nil)
}
