package missions

import (
	"context"
	"errors"

	"github.com/runwall/runwall/runner/control/internal/errand"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// StartErrand is Start for a workflow, which has noted the id beforehand. However often it is called with that id, one mission starts.
func (m *Missions) StartErrand(ctx context.Context, caller schemas.Caller, id schemas.MissionID, request schemas.MissionRequest, e errand.Errand) (schemas.Mission, error) {
	mission, err := m.start(ctx, caller, string(id), request, e)
	if errors.Is(err, state.ErrExists) {
		return m.Get(ctx, caller, string(id))
	}
	return mission, err
}

// WatchEnds calls ended with each mission that has ended, and then with each that does, until ctx ends.
func (m *Missions) WatchEnds(ctx context.Context, ended func(schemas.MissionID)) error {
	return m.missions.Watch(ctx, "", func(_ string, mission *schemas.Mission) {
		if mission != nil && mission.Status.Ended() {
			ended(mission.ID)
		}
	})
}
