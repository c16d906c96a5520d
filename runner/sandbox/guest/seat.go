//go:build linux

package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/runner/sandbox/internal/procs"
	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// controlFile is the descriptor as which the guest of a seat gets wire.ControlDir.
const controlFile = 3

// RunSeat is Run for one of a workspace's runs. It returns once the runner has removed the seat, and
// whatever the command left running has ended.
func RunSeat(ctx context.Context, args []string) error {
	if len(args) != 2 || os.Getppid() != 1 {
		return errors.New("only the first process of a workspace starts this")
	}
	seat, rootless := args[0], args[1] == "--rootless=true"
	debug.SetGCPercent(gcPercent)
	unix.CloseOnExec(controlFile)
	// Every process of the run then stays a descendant of this one, which is how they are told from other runs'.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	g := newGuest(ctx, os.NewFile(controlFile, wire.ControlDir), rootless)
	g.seat = seat
	if rootless {
		g.broken = shield()
	}
	if g.broken == nil {
		g.broken = g.relayToolCalls(ctx, wire.SeatToolSocket(os.Getpid()))
	}
	g.attend(ctx)
	leave()
	g.output.abandon()
	if g.tools != nil {
		g.tools.Close()
	}
	if g.launched {
		<-g.reaped
	}
	return nil
}

// vacated reports whether the runner has removed a seat.
func (g *guest) vacated(seat string) bool {
	var stat unix.Stat_t
	return seat != "" && errors.Is(unix.Fstatat(int(g.control.Fd()), seat, &stat, 0), fs.ErrNotExist)
}

// signalAll reaches every process of the run.
func (g *guest) signalAll(signal unix.Signal) {
	if g.seat == "" {
		_ = unix.Kill(-1, signal) // it fails only if there is none
		return
	}
	for _, pid := range procs.Descendants(os.Getpid()) {
		_ = unix.Kill(pid, signal)
	}
}

// discard reads away what processes that outlive their run go on writing, so that they neither block nor die of it.
func (g *guest) discard(s *stdio) {
	for _, file := range s.outputs {
		_ = file.SetReadDeadline(time.Time{})
		g.group.Go(func() { _, _ = io.Copy(io.Discard, file) })
	}
}
