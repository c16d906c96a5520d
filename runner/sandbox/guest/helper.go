//go:build linux

package guest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/runner/control/doors"
	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// serveHelper runs a helper, and joins it to the stream. The helper is the one to answer.
func (g *guest) serveHelper(stream net.Conn, helper wire.Helper) {
	cmd := exec.Command(wire.GuestPath, helper.Args...)
	cmd.Env, _ = environment(helper.Env)
	cmd.Dir, cmd.SysProcAttr = wire.HomeDir, g.asUser()
	conn, err := startJoined(cmd)
	if err != nil {
		_ = doors.Answer(stream, fmt.Errorf("the workspace cannot start another process: %w", err))
		return
	}
	wire.Splice(stream, conn)
	_ = cmd.Wait() // it has said on the stream what there is to say
}

// startJoined starts a program with a socket as its standard input and output, and returns the other end.
func startJoined(cmd *exec.Cmd) (net.Conn, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "helper")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout = theirs, theirs
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
