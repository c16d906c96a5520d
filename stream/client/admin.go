package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/runwall/runwall/schemas"
)

// Maintenance says whether the installation is in maintenance mode.
func (c *Client) Maintenance(ctx context.Context) (schemas.Maintenance, error) {
	return get[schemas.Maintenance](ctx, c, "/maintenance", nil)
}

// Settings lists the installation's settings. It and the methods below are the operator's.
func (c *Client) Settings(ctx context.Context) ([]schemas.Setting, error) {
	return get[[]schemas.Setting](ctx, c, "/admin/settings", nil)
}

// ChangeSettings returns the changes, with those that follow from them.
func (c *Client) ChangeSettings(ctx context.Context, r schemas.SettingsRequest) ([]schemas.Amendment, error) {
	return send[[]schemas.Amendment](ctx, c, http.MethodPatch, "/admin/settings", r)
}

// AdminJournal lists who changed a setting or ended a sandbox, the most recent first.
func (c *Client) AdminJournal(ctx context.Context) ([]schemas.JournalEntry, error) {
	return get[[]schemas.JournalEntry](ctx, c, "/admin/journal", nil)
}

// Sandboxes lists the sandboxes of every tenant.
func (c *Client) Sandboxes(ctx context.Context, f schemas.SandboxFilter) ([]schemas.Sandbox, error) {
	return get[[]schemas.Sandbox](ctx, c, "/admin/sandboxes", f.Query())
}

// EndSandbox ends a sandbox, and returns it as it was.
func (c *Client) EndSandbox(ctx context.Context, id string) (schemas.Sandbox, error) {
	return send[schemas.Sandbox](ctx, c, http.MethodPost, "/admin/sandboxes/"+url.PathEscape(id)+"/end", nil)
}

// DestroySandboxes ends all that match, and returns them as they were.
func (c *Client) DestroySandboxes(ctx context.Context, r schemas.DestroyRequest) ([]schemas.Sandbox, error) {
	return send[[]schemas.Sandbox](ctx, c, http.MethodPost, "/admin/sandboxes/destroy", r)
}
