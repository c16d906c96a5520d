package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/runwall/runwall/schemas"
)

func appPath(id string) string { return "/apps/" + url.PathEscape(id) }

// CreateApp makes an app, and returns it while it is starting. Its id is its session's, and DeleteSession removes it.
func (c *Client) CreateApp(ctx context.Context, request schemas.AppRequest) (schemas.App, error) {
	return send[schemas.App](ctx, c, http.MethodPost, "/apps", request)
}

// App returns an app. An id may be shortened to eight characters.
func (c *Client) App(ctx context.Context, id string) (schemas.App, error) {
	return get[schemas.App](ctx, c, appPath(id), nil)
}

// Apps lists the apps, the most recently active first.
func (c *Client) Apps(ctx context.Context) ([]schemas.App, error) {
	return get[[]schemas.App](ctx, c, "/apps", nil)
}

// ChangeApp gives an app another start command, or says who may follow its link.
func (c *Client) ChangeApp(ctx context.Context, id string, change schemas.AppChange) (schemas.App, error) {
	return send[schemas.App](ctx, c, http.MethodPatch, appPath(id), change)
}

// OpenApp reopens an app's session, so that its link works again.
func (c *Client) OpenApp(ctx context.Context, id string) (schemas.App, error) {
	return send[schemas.App](ctx, c, http.MethodPost, appPath(id)+"/open", nil)
}

// RestartApp reopens an app, and has its start command run anew.
func (c *Client) RestartApp(ctx context.Context, id string) (schemas.App, error) {
	return send[schemas.App](ctx, c, http.MethodPost, appPath(id)+"/restart", nil)
}

// StopApp ends an app's start command, and closes its link until it is reopened.
func (c *Client) StopApp(ctx context.Context, id string) (schemas.App, error) {
	return send[schemas.App](ctx, c, http.MethodPost, appPath(id)+"/stop", nil)
}
