package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/runwall/runwall/schemas"
)

func missionPath(id schemas.MissionID) string { return "/missions/" + url.PathEscape(string(id)) }

// StartMission starts a mission, and returns without waiting for it.
func (c *Client) StartMission(ctx context.Context, request schemas.MissionRequest) (schemas.Mission, error) {
	return send[schemas.Mission](ctx, c, http.MethodPost, "/missions", request)
}

// Mission returns a mission. An id may be shortened to eight characters.
func (c *Client) Mission(ctx context.Context, id schemas.MissionID) (schemas.Mission, error) {
	return get[schemas.Mission](ctx, c, missionPath(id), nil)
}

// Missions returns the tenant's missions, the most recently started first.
func (c *Client) Missions(ctx context.Context) (missions []schemas.Mission, _ error) {
	for query := (url.Values{"limit": {"500"}}); ; {
		page, err := get[schemas.MissionPage](ctx, c, "/missions", query)
		if missions = append(missions, page.Missions...); err != nil || page.Next == "" {
			return missions, err
		}
		query.Set("page", page.Next)
	}
}

// StopMission asks for every run of a mission to be stopped. WaitMission returns once they have been.
func (c *Client) StopMission(ctx context.Context, id schemas.MissionID) (schemas.Mission, error) {
	return send[schemas.Mission](ctx, c, http.MethodPost, missionPath(id)+"/stop", nil)
}

// WaitMission returns a mission once it has ended. After a first answer, it waits out a server that is away.
func (c *Client) WaitMission(ctx context.Context, id schemas.MissionID) (schemas.Mission, error) {
	mission, err := c.Mission(ctx, id)
	for pause := 20 * time.Millisecond; err == nil && !mission.Status.Ended(); pause = min(pause*5/4, time.Second) {
		select {
		case <-ctx.Done():
			return mission, ctx.Err()
		case <-time.After(pause):
		}
		if latest, failed := c.Mission(ctx, id); !Temporary(failed) {
			mission, err = latest, failed
		}
	}
	return mission, err
}
