//go:build linux

package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/runwall/runwall/runner/sandbox/gvisor"
	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

const seatsDir = "seats"

// Seat is one run's place in a workspace. To the runner it is like a sandbox of the run's own: it has a
// guest, a socket and a folder. What it does not override is the whole workspace's.
type Seat struct {
	*gvisor.Sandbox
	In   *Live
	name string
	// listener is nil for a seat that was found dead.
	listener *net.UnixListener
	// oomKills is how many the workspace had before.
	oomKills int64

	mu     sync.Mutex
	socket net.Conn // guarded by mu; its guest's latest connection
	dead   bool     // guarded by mu
	cause  string   // guarded by mu; why it is dead, if that is known
}

// NewSeat makes a seat. Its guest starts with the first Wait.
func (l *Live) NewSeat() (_ *Seat, err error) {
	s := l.seat(rand.Text())
	if err = os.MkdirAll(s.Path(), 0o700); err == nil {
		s.listener, err = l.Sandbox.ListenForSeat(s.name)
	}
	if err != nil {
		return nil, errors.Join(err, s.Destroy())
	}
	return s, nil
}

func (l *Live) seat(name string) *Seat {
	return &Seat{Sandbox: l.Sandbox, In: l, name: name, oomKills: l.Sandbox.Usage().OOMKills}
}

func (l *Live) recoverSeats() (seats []*Seat) {
	entries, _ := os.ReadDir(l.Sandbox.Path(seatsDir)) // The folder comes with the first seat.
	for _, entry := range entries {
		s := l.seat(entry.Name())
		s.listener, _ = l.Sandbox.ListenForSeat(s.name)
		s.dead = s.listener == nil
		seats = append(seats, s)
	}
	return seats
}

// Path names a file in the seat's folder, which the sandbox cannot see, and which goes with the seat.
func (s *Seat) Path(elem ...string) string {
	return s.Sandbox.Path(seatsDir, s.name, filepath.Join(elem...))
}

// Wait starts the seat's guest, unless it has had one, and returns when that has died or ctx has ended.
func (s *Seat) Wait(ctx context.Context) {
	answer, _ := s.In.request(ctx, wire.KindSeat, wire.Seat{Name: s.name})
	if ctx.Err() == nil && (s.In.over.Err() == nil || !s.Sandbox.Alive()) {
		s.die(answer.Error)
	}
}

func (s *Seat) die(cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dead, s.cause = true, cause
	if s.socket != nil {
		s.socket.Close()
	}
	s.Leave()
}

// Accept waits for the guest's next connection. It fails when ctx ends, and once the seat is dead.
func (s *Seat) Accept(ctx context.Context) (net.Conn, error) {
	if s.listener == nil {
		return nil, net.ErrClosed
	}
	socket, err := gvisor.Accept(ctx, s.listener)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket = socket; err == nil && s.dead {
		socket.Close()
	}
	return socket, err
}

// Alive reports whether the seat's guest may still be heard.
func (s *Seat) Alive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.dead
}

// Kill gives up on the run at once. Its guest, finding the seat gone, kills a command that still runs.
func (s *Seat) Kill() {
	_ = s.RemoveSeat(s.name) // Destroy tries again.
	s.die("")
}

// Usage counts the kills at the workspace's memory limit since the seat was made. Its own peak is not known.
func (s *Seat) Usage() gvisor.Usage {
	return gvisor.Usage{OOMKills: max(0, s.Sandbox.Usage().OOMKills-s.oomKills)}
}

// Log says why the seat's guest did not start, if it did not.
func (s *Seat) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause
}

// Leave lets go of a seat whose run is to go on, for a later Recover.
func (s *Seat) Leave() {
	if s.listener != nil {
		s.listener.Close()
	}
}

// Destroy removes the seat. What a command that has exited left running goes on.
func (s *Seat) Destroy() error {
	s.Kill()
	return errors.Join(s.RemoveSeat(s.name), os.RemoveAll(s.Path()))
}
