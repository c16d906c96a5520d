//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/runwall/runwall/cmd/bench/internal/proc"
	"github.com/runwall/runwall/schemas"
)

const (
	idleTotal  = "**% of a core: both**"
	idleMemory = "MiB of `serve`"

	sandboxCount    = 200
	sandboxesTime   = "s until all 200 have printed"
	sandboxesMemory = "**MiB of host memory each**"
)

func idleRound(ctx context.Context, set *settings, got samples) error {
	r, err := startRunwall(ctx, set)
	if err != nil {
		return err
	}
	defer r.close()
	if err := pause(ctx, 2*time.Second); err != nil { // for the warm sandboxes to start
		return err
	}
	used, err := meter(func() error { return pause(ctx, 2*set.duration) }, r.process(), r.clickHouse)
	if err != nil {
		return err
	}
	got.add(serveShare, used[0].share())
	got.add(clickHouseShare, used[1].share())
	got.add(idleTotal, used[0].share()+used[1].share())
	got.add(idleMemory, used[0].memory/mib)
	return nil
}

func idleRows(got samples) []row {
	return []row{got.row(serveShare), got.row(clickHouseShare), got.row(idleTotal).atMost(1), got.row(idleMemory)}
}

func sandboxesRound(ctx context.Context, set *settings, got samples) error {
	r, err := startRunwall(ctx, set, "--max-runs", strconv.Itoa(sandboxCount))
	if err != nil {
		return err
	}
	defer r.close()
	if err := pause(ctx, time.Second/2); err != nil {
		return err
	}
	before, err := proc.Available()
	if err != nil {
		return err
	}
	began := time.Now()
	var runs []schemas.RunID
	for range sandboxCount {
		run, err := r.Dispatch(ctx, schemas.RunSpec{Command: []string{"sh", "-c", "echo up; exec sleep 600"}})
		if err != nil {
			return err
		}
		runs = append(runs, run.ID)
	}
	for _, id := range runs {
		if err := r.Follow(ctx, id, 0, func(e *schemas.Event) error {
			if e.Text == "up\n" {
				return io.EOF
			}
			return nil
		}); !errors.Is(err, io.EOF) {
			return errors.Join(fmt.Errorf("run %s printed nothing", id), err)
		}
	}
	got.add(sandboxesTime, time.Since(began).Seconds())
	if err := pause(ctx, 2*time.Second); err != nil {
		return err
	}
	after, err := proc.Available()
	if err == nil {
		got.add(sandboxesMemory, (before-after)/mib/sandboxCount)
	}
	return err
}

func sandboxesRows(got samples) []row {
	return []row{got.row(sandboxesTime), got.row(sandboxesMemory).atMost(20)}
}
