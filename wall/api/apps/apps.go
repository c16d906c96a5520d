// Package apps serves the routes of apps. An app is talked to, renamed and deleted as the session that it is.
package apps

import (
	"context"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/runwall/runwall/runner/control/apps"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/wall/route"
)

const base = "/api/v1/apps"

// Routes returns the routes.
func Routes(all *apps.Service) []route.Route {
	return []route.Route{
		{
			Method: http.MethodPost, Path: base, Summary: "Make an app: a session with its own workspace, a start command and a link",
			Request: schemas.AppRequest{}, Response: schemas.App{}, Status: http.StatusCreated,
			Handle: route.Exchange(func(c *fiber.Ctx, caller schemas.Caller, request schemas.AppRequest) (schemas.App, error) {
				return all.Create(c.UserContext(), caller, request)
			}),
		},
		{
			Method: http.MethodGet, Path: base, Summary: "List apps, the most recently active first", Response: []schemas.App{},
			Handle: route.Reply(func(c *fiber.Ctx, caller schemas.Caller) ([]schemas.App, error) {
				return all.List(c.UserContext(), caller)
			}),
		},
		{
			Method: http.MethodPatch, Path: base + "/{id}", Summary: "Change an app's start command, or whether its link is public",
			Request: schemas.AppChange{}, Response: schemas.App{},
			Handle: route.Exchange(func(c *fiber.Ctx, caller schemas.Caller, change schemas.AppChange) (schemas.App, error) {
				return all.Change(c.UserContext(), caller, c.Params("id"), change)
			}),
		},
		on(http.MethodGet, "", "Get an app", all.Get),
		on(http.MethodPost, "/open", "Reopen an app's session, so that its link works again", all.Reopen),
		on(http.MethodPost, "/restart", "Run an app's start command anew", all.Restart),
		on(http.MethodPost, "/stop", "End an app's start command, and close its link until it is reopened", all.Stop),
	}
}

func on(method, path, summary string, call func(context.Context, schemas.Caller, string) (schemas.App, error)) route.Route {
	return route.Route{
		Method: method, Path: base + "/{id}" + path, Summary: summary, Response: schemas.App{},
		Handle: route.Reply(func(c *fiber.Ctx, caller schemas.Caller) (schemas.App, error) {
			return call(c.UserContext(), caller, c.Params("id"))
		}),
	}
}
