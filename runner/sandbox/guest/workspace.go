//go:build linux

package guest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// seats are the guests that the first process of a workspace has started, one for each run.
type seats struct {
	furnished sync.Once

	mu sync.Mutex // guards the rest, and is held while a child is started or collected
	// gone has, for each seat that ever had a guest and whose folder is still there, a channel that its end closes.
	gone  map[string]chan struct{}
	names map[int]string // of the guests that live, by process id
}

// serveWorkspace answers a request to the first process of a workspace.
func (g *guest) serveWorkspace(conn *wire.Conn, frame wire.Frame, closed <-chan struct{}) {
	var seat wire.Seat
	var frozen bool
	err := g.broken
	switch {
	case err != nil:
	case frame.Kind == wire.KindFurnish:
		g.seats.furnished.Do(g.furnish)
	case frame.Kind == wire.KindFreeze && frame.Decode(&frozen) == nil:
		g.seats.freeze(frozen)
	case frame.Kind == wire.KindSeat && frame.Decode(&seat) == nil:
		var gone <-chan struct{}
		if gone, err = g.fillSeat(seat.Name); err == nil {
			select {
			case <-gone:
			case <-closed:
			}
		}
	}
	var answer wire.Answer
	if err != nil {
		answer.Error = err.Error()
	}
	_ = conn.Send(frame.Kind, answer) // the runner asks again
}

// furnish readies the sandbox for runs that bring their own guests, and gives their user places to install in.
func (g *guest) furnish() {
	g.tools.Close() // so that their commands look further for their own
	g.seats.gone, g.seats.names = map[string]chan struct{}{}, map[int]string{}
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	g.group.Go(func() {
		for range ended {
			g.seats.collect()
		}
	})
	if g.rootless {
		return
	}
	local, _ := filepath.Glob("/usr/local/*")
	for _, dir := range append(local, "/usr/local", "/opt") {
		_ = os.Lchown(dir, wire.UserID, wire.UserID) // the /usr of the image "host" is the machine's, and read-only
	}
}

// fillSeat starts a seat's guest, unless that has been done, and returns a channel that its end closes.
func (g *guest) fillSeat(name string) (<-chan struct{}, error) {
	s := &g.seats
	s.mu.Lock()
	defer s.mu.Unlock()
	if gone := s.gone[name]; gone != nil {
		return gone, nil
	}
	maps.DeleteFunc(s.gone, func(other string, gone chan struct{}) bool { return isClosed(gone) && g.vacated(other) })
	pid, err := syscall.ForkExec(wire.GuestPath, []string{wire.GuestPath, "seat", name, "--rootless=" + strconv.FormatBool(g.rootless)}, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2, controlFile: g.control.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return nil, fmt.Errorf("start a guest: %w", err)
	}
	s.gone[name], s.names[pid] = make(chan struct{}), name
	return s.gone[name], nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// collect reaps the guests that have ended. Each of them is the one to reap its own run's orphans.
func (s *seats) collect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pid, name := range s.names {
		if got, err := unix.Wait4(pid, nil, unix.WNOHANG, nil); got == pid || errors.Is(err, unix.ECHILD) {
			close(s.gone[name])
			delete(s.names, pid)
		}
	}
}

// guests returns the processes that are Runwall's own.
func (s *seats) guests() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(slices.Collect(maps.Keys(s.names)), os.Getpid())
}

func (s *seats) freeze(frozen bool) {
	if !frozen {
		_ = unix.Kill(-1, unix.SIGCONT) // it fails only if there is no process
		return
	}
	_ = unix.Kill(-1, unix.SIGSTOP)
	for _, pid := range s.guests() {
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}
