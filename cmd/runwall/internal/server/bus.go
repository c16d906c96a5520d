//go:build linux

package server

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/stream/blob"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/state"
	"github.com/runwall/runwall/wall/route"
)

// busPart is JetStream with the log in it, and the store of large files.
type busPart struct {
	url, sync string

	bus    *bus.Bus
	log    *runlog.Log
	leases *state.Leases
	ids    *state.IDs
	blobs  *blob.Bucket
}

func (p *busPart) flags(flags *pflag.FlagSet) {
	flags.StringVar(&p.sync, "sync", "1s", "`when` the log is synced to disk: 1s, or always (before each answer)")
	flags.StringVar(&p.url, "nats", "", "`URL` of a NATS server with JetStream, in place of the embedded one")
}

func (p *busPart) open(ctx context.Context, s *server) (err error) {
	switch {
	case p.sync != "1s" && p.sync != "always":
		return fmt.Errorf("--sync %.40q must be 1s or always", p.sync)
	case p.sync == "always" && p.url != "":
		return fmt.Errorf("--sync is for the embedded log: with --nats, set sync_interval on that server")
	}
	p.bus, err = bus.Start(ctx, bus.Config{Dir: s.dir.Path("bus"), URL: p.url, SyncAlways: p.sync == "always", Logger: s.log})
	if err != nil {
		return err
	}
	s.onClose(p.bus.Close)
	if p.leases, err = state.OpenLeases(ctx, p.bus); err != nil {
		return err
	}
	if p.ids, err = state.OpenIDs(ctx, p.bus); err != nil {
		return err
	}
	if p.blobs, err = blob.Open(ctx, s.dir.Path("blobs")); err != nil {
		return err
	}
	s.onClose(p.blobs.Close)
	if p.log, err = runlog.Open(ctx, p.bus, runlog.Config{}); err != nil {
		return err
	}
	s.onClose(p.log.Close)
	s.onReady(p.log.Room)
	s.loop("trim the log", func(ctx context.Context) error { return p.leases.Hold(ctx, "trim", p.log.KeepTrimming) })
	return nil
}

func (p *busPart) routes(*server) []route.Route { return nil }
