// Package external records runs that Runwall does not carry out: those reported over HTTP, and imported recordings.
package external

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/maphash"
	"log/slog"
	"sync"

	"golang.org/x/time/rate"

	"github.com/runwall/runwall/ingest/pipeline"
	"github.com/runwall/runwall/ingest/prices"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/record"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/state"
)

const maxKeyLength = 256

// Config is what Runs is made of.
type Config struct {
	Log    *runlog.Log
	Record *record.Record
	IDs    *state.IDs
	Prices *prices.Table
	// Secrets returns the values to mask in a tenant's runs, by name.
	Secrets func(context.Context, schemas.TenantID) (map[string]string, error)
	// Scratch is a folder for recordings while they are checked.
	Scratch string
	Logger  *slog.Logger
	// OutputCap and MaxRate take their defaults if they are 0.
	OutputCap schemas.ByteSize
	MaxRate   int
}

// Runs takes reports and recordings. It keeps nothing of a run between requests: any server can take the next.
type Runs struct {
	cfg  Config
	seed maphash.Seed
	// turns make one run's requests wait for each other, and not clash in the log. They guard no data.
	turns [256]sync.Mutex
	rates rates
}

// New returns Runs, which holds nothing that must be closed.
func New(cfg Config) *Runs {
	return &Runs{cfg: cfg, seed: maphash.MakeSeed(), rates: rates{byTenant: map[schemas.TenantID]*rate.Limiter{}}}
}

// Report appends lines of schemas.ReportLine to an external run, and returns when the log has them.
// If a line is bad, none is written. A request with the key of a recent one adds nothing.
func (r *Runs) Report(ctx context.Context, caller schemas.Caller, id schemas.RunID, key string, body []byte) (none schemas.Receipt, _ error) {
	if err := caller.May(schemas.RightReport); err != nil {
		return none, err
	}
	run, err := r.cfg.Record.Run(ctx, schemas.System(caller.Tenant), string(id))
	switch {
	case err != nil:
		return none, err
	case run.Class != schemas.ClassExternal && caller.ReportOnly:
		return none, schemas.ErrRunNotFound
	case run.Class != schemas.ClassExternal:
		return none, schemas.Conflictf("only an external run takes reports, and run %s is not one", run.ID.Short())
	case len(key) > maxKeyLength:
		return none, schemas.Invalidf("the Idempotency-Key is longer than %d bytes", maxKeyLength)
	}
	lines, err := parseLines(body)
	if err != nil {
		return none, err
	}
	if err := r.admit(caller.Tenant, len(lines)); err != nil {
		return none, err
	}
	options, err := r.options(ctx, caller.Tenant)
	if err != nil {
		return none, err
	}

	turn := &r.turns[maphash.Comparable(r.seed, run.ID)%uint64(len(r.turns))]
	turn.Lock()
	defer turn.Unlock()
	w, err := r.cfg.Log.Writer(ctx, caller.Tenant, run.ID)
	if err == nil {
		run = w.Run()
	}
	report := compose(run, lines, r.cfg.Prices)
	if report.Key, report.Repeatable = key, key != ""; key == "" {
		report.Key = rand.Text()
	}
	if errors.Is(err, schemas.ErrRunNotFound) {
		return afterTheLog(run, report)
	} else if err != nil {
		return none, err
	}
	for {
		acked, err := report.Store(ctx, w, options)
		if !errors.Is(err, runlog.ErrConflict) {
			return schemas.Receipt{Seq: w.Run().Seq, Status: w.Run().Status, Stdout: acked.Stdout, Stderr: acked.Stderr}, err
		}
	}
}

// afterTheLog answers for a run whose checkpoint is gone. Only a retry of the request that ended it can still succeed.
func afterTheLog(run schemas.Run, report *pipeline.Report) (schemas.Receipt, error) {
	if report.Ending == nil || !report.Repeatable && !report.ByOffset() ||
		run.ExitCode == nil || report.Ending.ExitCode == nil || *run.ExitCode != *report.Ending.ExitCode {
		return schemas.Receipt{}, schemas.ErrRunEnded
	}
	return schemas.Receipt{Seq: run.Seq, Status: run.Status}, nil
}

func (r *Runs) options(ctx context.Context, tenant schemas.TenantID) (pipeline.Options, error) {
	secrets, err := r.cfg.Secrets(ctx, tenant)
	return pipeline.Options{Prices: r.cfg.Prices, Secrets: secrets, OutputCap: r.cfg.OutputCap}, err
}
