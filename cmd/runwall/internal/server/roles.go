//go:build linux

package server

import (
	"context"
	"slices"
)

// role is a share of the work that a process can be given. Every part opens in every role, so that
// any may use any other; the role decides which loops run, and whether the routes are served.
type role string

const (
	roleWall     role = "wall"
	roleRunner   role = "runner"
	roleArchiver role = "archiver"
)

// plays reports whether this process has a role. One that was given none has all.
func (s *server) plays(r role) bool { return len(s.roles) == 0 || slices.Contains(s.roles, string(r)) }

// loopAs is loop, in a process that has the role.
func (s *server) loopAs(r role, name string, work func(context.Context) error) {
	if s.plays(r) {
		s.loop(name, work)
	}
}

// lead is loopAs for work that one process at a time may do. The name is its lease's.
func (s *server) lead(r role, name string, work func(context.Context) error) {
	s.loopAs(r, name, func(ctx context.Context) error { return s.bus.leases.Hold(ctx, name, work) })
}
