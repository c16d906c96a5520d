package httpd

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gofiber/fiber/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/wall/route"
)

func TestAnAbsentNATSIsNoInternalError(t *testing.T) {
	for _, c := range []struct {
		cause  error
		status int
		words  string
	}{
		{&jetstream.APIError{Code: http.StatusServiceUnavailable, ErrorCode: 10008}, http.StatusServiceUnavailable, "NATS does not answer"},
		{nats.ErrNoResponders, http.StatusServiceUnavailable, "NATS does not answer"},
		{errors.New("a fault of ours"), http.StatusInternalServerError, "internal error"},
	} {
		s := New(Config{Dashboard: fstest.MapFS{}, Log: slog.New(slog.DiscardHandler), Routes: []route.Route{{
			Method: http.MethodGet, Path: "/fails", Public: true,
			Handle: func(*fiber.Ctx, schemas.Caller) error { return fmt.Errorf("read a table: %w", c.cause) },
		}}})
		response, err := s.app.Test(httptest.NewRequest(http.MethodGet, "/fails", nil), -1)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != c.status || !strings.Contains(string(body), c.words) {
			t.Errorf("%v: got %d %s (%v), want %d with %q", c.cause, response.StatusCode, body, err, c.status, c.words)
		}
	}
}

func TestANameInAPathArrivesAsItWasSent(t *testing.T) {
	var got string
	s := New(Config{Dashboard: fstest.MapFS{}, Log: slog.New(slog.DiscardHandler), Routes: []route.Route{{
		Method: http.MethodGet, Path: "/users/{name}/links", Public: true,
		Handle: func(c *fiber.Ctx, _ schemas.Caller) error {
			got = c.Params("name")
			return nil
		},
	}}})
	for _, name := range []string{"ada+ci@example.com", "c++ & go", "100% done", "%2B", "ünï?#"} {
		response, err := s.app.Test(httptest.NewRequest(http.MethodGet, "/users/"+url.PathEscape(name)+"/links", nil), -1)
		if err != nil {
			t.Fatal(err)
		}
		if err := response.Body.Close(); err != nil || got != name {
			t.Errorf("%q arrived as %q (%s, %v)", name, got, response.Status, err)
		}
	}
}
