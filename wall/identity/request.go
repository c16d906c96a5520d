package identity

import (
	"strings"

	"github.com/gofiber/fiber/v2"
)

// SessionCookie holds a browser's session.
const SessionCookie = "runwall_session"

// SetCookie gives the browser a session, or with none takes it away. Lax lets a link from a chat
// or an alert open signed in; no GET changes anything.
func (d *Directory) SetCookie(c *fiber.Ctx, session string) {
	cookie := fiber.Cookie{
		Name: SessionCookie, Value: session, Path: "/", MaxAge: int(SessionLife.Seconds()),
		HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode, Secure: strings.HasPrefix(d.publicURL, "https://"),
	}
	if session == "" {
		cookie.MaxAge = -1
	}
	c.Cookie(&cookie)
}

type accessKey struct{}

// Attach notes with which credential a request came.
func Attach(c *fiber.Ctx, a Access) { c.Locals(accessKey{}, a) }

// Of returns the credential with which a request came.
func Of(c *fiber.Ctx) Access {
	a, _ := c.Locals(accessKey{}).(Access)
	return a
}
