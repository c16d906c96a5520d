package ports

import (
	"context"
	"net"

	"github.com/runwall/runwall/schemas"
)

// Knock connects to a link's port in a workspace that is running.
type Knock func(context.Context, *schemas.Workspace) (net.Conn, error)

// AppDialer decides whether an app's link works now, sees to it that the app runs, and knocks.
type AppDialer func(ctx context.Context, link Link, knock Knock) (net.Conn, error)

// DialAppsWith must be called before any request is served.
func (p *Ports) DialAppsWith(dial AppDialer) { p.dialApp = dial }

// MayLink refuses where the installation has no domain for links.
func (p *Ports) MayLink() error { return p.cfg.Origins.check() }

// Pin gives an app's port a link that Unexpose leaves alone, or changes who may follow that. The workspace
// need not be running.
func (p *Ports) Pin(ctx context.Context, caller schemas.Caller, app *schemas.App) error {
	w, err := p.cfg.Workspaces.MayEnter(ctx, caller, app.Workspace)
	if err == nil {
		_, err = p.expose(ctx, &w, app.Port, exposure{Public: app.Public, By: caller.User, App: app.ID})
	}
	return err
}

// Pinned returns the link of an app's port. It checks no rights.
func (p *Ports) Pinned(ctx context.Context, workspace string, port uint16) (schemas.Port, error) {
	stored, _, err := p.exposed.Get(ctx, workspace)
	return p.describe(port, stored.Ports[port], nil), err
}

// Unpin ends an app's link for good. It checks no rights, and may be repeated.
func (p *Ports) Unpin(ctx context.Context, workspace string, port uint16) error {
	_, err := p.exposed.Update(ctx, workspace, func(stored *exposed) error {
		delete(stored.Ports, port)
		return nil
	})
	return err
}
