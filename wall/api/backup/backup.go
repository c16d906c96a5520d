// Package backup is the route by which the operator downloads all that the server stores.
package backup

import (
	"context"
	"io"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/wall/route"
)

// Routes returns the route. prepare checks the caller's right, and returns what writes the backup.
func Routes(prepare func(context.Context, schemas.Caller) (func(io.Writer) error, error)) []route.Route {
	return []route.Route{{
		Method: http.MethodPost, Path: "/api/v1/backups", Produces: "application/zstd",
		Summary: "Make a backup of the whole installation, and download it. It is for the operator; a failure midway breaks the connection.",
		Handle: func(c *fiber.Ctx, caller schemas.Caller) error {
			write, err := prepare(c.UserContext(), caller)
			if err != nil {
				return err
			}
			c.Set(fiber.HeaderContentType, "application/zstd")
			return route.SendWritten(c, write)
		},
	}}
}
