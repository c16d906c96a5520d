package sessions

import (
	"context"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// Reopener hears that the owner of an app's session has woken it, or sent it a message.
type Reopener func(ctx context.Context, owner schemas.Caller, id string) error

// OnReopen must be called before any request is served.
func (s *Service) OnReopen(reopen Reopener) { s.reopen = reopen }

// MakeApp marks a new session as an app's, and gives it the app's workspace.
func (s *Service) MakeApp(ctx context.Context, caller schemas.Caller, id, workspace string) error {
	_, err := s.act(ctx, caller, id, func(session *stored) error {
		session.App, session.Workspace = true, workspace
		return nil
	})
	return err
}

// WatchApps calls changed with the short id of each app's session, again at each change, and with that of any
// session that is deleted, until ctx ends.
func (s *Service) WatchApps(ctx context.Context, changed func(tenant schemas.TenantID, id string)) error {
	return s.sessions.Watch(ctx, "", func(key string, session *stored) {
		if session == nil || session.App {
			parts := state.Parts(key)
			changed(schemas.TenantID(parts[0]), parts[1])
		}
	})
}
