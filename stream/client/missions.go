package client

import (
	"context"
	"net/http"
	"net/url"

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
	for page, err := range pages(ctx, c, "/missions", url.Values{}, 500, func(page *schemas.MissionPage) string { return page.Next }) {
		if err != nil {
			return nil, err
		}
		missions = append(missions, page.Missions...)
	}
	return missions, nil
}

// StopMission asks for every run of a mission to be stopped. WaitMission returns once they have been.
func (c *Client) StopMission(ctx context.Context, id schemas.MissionID) (schemas.Mission, error) {
	return send[schemas.Mission](ctx, c, http.MethodPost, missionPath(id)+"/stop", nil)
}

// WaitMission returns a mission once it has ended. After a first answer, it waits out a server that is away.
func (c *Client) WaitMission(ctx context.Context, id schemas.MissionID) (schemas.Mission, error) {
	return poll(ctx, c, missionPath(id), func(m *schemas.Mission) bool { return m.Status.Ended() })
}
