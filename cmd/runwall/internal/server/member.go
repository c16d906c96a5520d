//go:build linux

package server

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/wall/route"
)

// memberPart enters this process's runner in the register, and opens it to the walls.
type memberPart struct{}

func (p *memberPart) open(ctx context.Context, s *server) error {
	listener, err := s.link.transport.Listen(linkSocket)
	if err != nil {
		return fmt.Errorf("listen for walls: %w", err)
	}
	s.loop("link", func(ctx context.Context) error { return s.link.server.Serve(ctx, s.runner.name, listener) })
	var machine unix.Sysinfo_t
	var disk unix.Statfs_t
	_, _ = unix.Sysinfo(&machine), unix.Statfs(s.dir.Path(), &disk)
	_, err = s.link.fleet.Join(ctx, schemas.Runner{Name: s.runner.name, StartedAt: time.Now(), Capacity: schemas.Capacity{
		Runs: s.runner.maxRuns, CPUs: float64(runtime.NumCPU()),
		Memory: schemas.ByteSize(machine.Totalram) * schemas.ByteSize(machine.Unit), Disk: schemas.ByteSize(disk.Blocks) * schemas.ByteSize(disk.Bsize),
	}}, linkSocket)
	return err
}

func (p *memberPart) routes(*server) []route.Route { return nil }
