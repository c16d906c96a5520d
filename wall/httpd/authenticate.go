package httpd

import (
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/wall/identity"
)

var (
	errAnonymous = schemas.Problemf(http.StatusUnauthorized, "send `Authorization: Bearer TOKEN`, or sign in with `runwall open`")
	errCrossSite = schemas.Forbiddenf("a request from another site may not use the dashboard's sign-in")
)

// authenticate goes by the token if there is one, else by the cookie. It never goes by the address.
func (s *Server) authenticate(c *fiber.Ctx) (identity.Access, error) {
	if header := c.Get(fiber.HeaderAuthorization); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return identity.Access{}, errAnonymous
		}
		return s.Identity.CheckToken(c.UserContext(), strings.TrimSpace(token))
	}
	session := c.Cookies(identity.SessionCookie)
	if session == "" {
		return identity.Access{}, errAnonymous
	}
	// A GET changes nothing and another site cannot read its answer, unless it opens a WebSocket.
	if (c.Method() != http.MethodGet || c.Get(fiber.HeaderUpgrade) != "") && s.crossSite(c) {
		return identity.Access{}, errCrossSite
	}
	access, renewed, err := s.Identity.CheckSession(c.UserContext(), session)
	if renewed {
		s.Identity.SetCookie(c, session)
	}
	return access, err
}

// crossSite reports whether a browser sent the request for a page that is not ours. SameSite alone
// would admit a page on another port, or on a sibling host. Every browser sends one of the two headers.
func (s *Server) crossSite(c *fiber.Ctx) bool {
	if site := c.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := c.Get(fiber.HeaderOrigin)
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && origin != s.PublicURL && host != string(c.Request().Host())
}
