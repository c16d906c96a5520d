//go:build linux

package server

import (
	"cmp"
	"context"
	"errors"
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
	url, credentials, sync, blobsAt string
	replicas                        int

	bus    *bus.Bus
	log    *runlog.Log
	leases *state.Leases
	ids    *state.IDs
	blobs  *blob.Bucket
}

func (p *busPart) flags(flags *pflag.FlagSet) {
	flags.StringVar(&p.sync, "sync", "1s", "`when` the log is synced to disk: 1s, or always (before each answer)")
	flags.StringVar(&p.url, "nats", "", "the `URLS` of NATS servers with JetStream (or $RUNWALL_NATS), with commas between, in place of the embedded one")
	flags.StringVar(&p.credentials, "nats-creds", "", "sign in to NATS with this credentials `FILE`")
	flags.IntVar(&p.replicas, "nats-replicas", 0, "how many copies NATS keeps of the log and the tables (default: 3 on a cluster, else 1)")
	flags.StringVar(&p.blobsAt, "blobs", "", "keep large files at this s3:// `URL` (or $RUNWALL_BLOBS) or in this shared folder, not in the data directory")
}

func (p *busPart) open(ctx context.Context, s *server) (err error) {
	switch {
	case p.sync != "1s" && p.sync != "always":
		return fmt.Errorf("--sync %.40q must be 1s or always", p.sync)
	case p.sync == "always" && p.url != "":
		return fmt.Errorf("--sync is for the embedded log: with --nats, set sync_interval on that server")
	case p.replicas != 0 && (p.url == "" || p.replicas < 1 || p.replicas > 5):
		return fmt.Errorf("--nats-replicas goes with --nats, and is from 1 to 5")
	}
	secure, err := s.trust.config()
	if err != nil {
		return err
	}
	p.bus, err = bus.Start(ctx, bus.Config{
		Dir: s.dir.Path("bus"), SyncAlways: p.sync == "always", Logger: s.log,
		URL: p.url, Replicas: p.replicas, TLS: secure, Credentials: p.credentials,
	})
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
	if p.blobs, err = blob.Open(ctx, cmp.Or(p.blobsAt, s.dir.Path("blobs"))); err != nil {
		return err
	}
	s.onClose(p.blobs.Close)
	if err := blob.Check(ctx, p.blobs); errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("starting without the store of large files, which does not answer")
	} else if err != nil {
		return err
	}
	if p.log, err = runlog.Open(ctx, p.bus, runlog.Config{}); err != nil {
		return err
	}
	s.onClose(p.log.Close)
	s.onReady(p.log.Room)
	s.lead(roleArchiver, "trim", p.log.KeepTrimming)
	return nil
}

func (p *busPart) routes(*server) []route.Route { return nil }
