package link

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
)

// Handler serves one stream. The header is the dialer's, as JSON. The connection is closed when it
// returns, and when ctx ends.
type Handler func(ctx context.Context, header []byte, conn net.Conn)

// Server is a runner's end. The zero Server offers no service.
type Server struct {
	mu       sync.Mutex
	handlers map[string]Handler // guarded by mu
}

// Handle offers a service.
func (s *Server) Handle(service string, handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handlers == nil {
		s.handlers = map[string]Handler{}
	}
	s.handlers[service] = handler
}

// Serve takes streams for the named runner until ctx ends. Then it closes the listener and waits for the handlers.
func (s *Server) Serve(ctx context.Context, runner string, listener net.Listener) error {
	var streams conc.WaitGroup
	defer streams.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			streams.Go(func() { s.serve(ctx, runner, conn) })
		case errors.Is(err, net.ErrClosed):
			return ctx.Err()
		default: // The process is out of descriptors, which passes.
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Server) serve(ctx context.Context, runner string, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var h hello
	if conn.SetDeadline(time.Now().Add(greetingTime)) != nil || readFrame(conn, &h) != nil {
		return
	}
	handler, err := s.find(runner, h)
	refusal, _ := errors.AsType[*schemas.Problem](err)
	if errors.Join(err, writeFrame(conn, answer{refusal}), conn.SetDeadline(time.Time{})) == nil {
		handler(ctx, h.Header, conn)
	}
}

func (s *Server) find(runner string, h hello) (Handler, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case h.Runner != runner:
		return nil, schemas.Unavailablef("the runner %s is away: another has its address", h.Runner)
	case h.Version > version || s.handlers[h.Service] == nil:
		return nil, schemas.Unavailablef("the runner %s does not offer %.40q: upgrade it", runner, h.Service)
	}
	return s.handlers[h.Service], nil
}
