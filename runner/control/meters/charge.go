package meters

import (
	"context"
	"time"

	"github.com/runwall/runwall/runner/control/ledger"
	"github.com/runwall/runwall/runner/control/plans"
	"github.com/runwall/runwall/schemas"
)

// threadLookBack is how many earlier runs of a thread are searched for one that has a cost.
const threadLookBack = 50

func entryOf(run *schemas.Run) schemas.LedgerEntry {
	return schemas.LedgerEntry{ID: string(run.ID), Payer: run.Payer, At: run.Zero(), Run: run.ID, Workspace: run.Workspace, Project: run.Project, User: run.User}
}

func costOf(run *schemas.Run) float64 {
	if run.CostUSD == nil {
		return 0
	}
	return max(0, min(*run.CostUSD, schemas.MaxBudget)) // An agent may report anything.
}

// chargeTime adds nothing for a run that was lost: its end is only when that was noticed.
func (m *Meters) chargeTime(ctx context.Context, run *schemas.Run, tariff plans.Tariff, doubted bool) error {
	until := time.Now()
	switch {
	case tariff.Payer == "" || run.StartedAt == nil || run.Reason == schemas.ReasonLost:
		return nil
	case run.Status.Ended() || doubted:
		until = run.UpdatedAt
	}
	return m.cfg.Plans.ChargeTime(ctx, run.Tenant, tariff, entryOf(run), until)
}

// chargeModel follows the run's cost down as well as up, as when an agent's own figure replaces an estimate.
func (m *Meters) chargeModel(ctx context.Context, run *schemas.Run) error {
	if run.CostUSD == nil {
		return nil
	}
	carried, err := m.carriedOver(ctx, run)
	if err != nil {
		return err
	}
	entry := entryOf(run)
	entry.Kind, entry.Note, entry.USD = schemas.LedgerModel, run.Model, min(0, carried-costOf(run))
	return m.cfg.Plans.Charge(ctx, run.Tenant, ledger.Posting{LedgerEntry: entry, Version: int64(run.Seq)})
}

// countsItsThread reports whether a run's figures include those of the runs before it, as Codex's own do.
func countsItsThread(run *schemas.Run) bool {
	return run.Format == schemas.FormatCodex && run.CostSource != schemas.CostMetered && run.Session != "" && run.CostUSD != nil
}

// carriedOver returns the part of a run's cost that is an earlier run's. Where a count has fallen, it began again.
func (m *Meters) carriedOver(ctx context.Context, run *schemas.Run) (float64, error) {
	if !countsItsThread(run) {
		return 0, nil
	}
	thread := schemas.RunFilter{Kind: []schemas.Kind{schemas.KindAgent}, Session: run.Session, Conversation: run.Conversation, Until: run.DispatchedAt}
	page, err := m.cfg.Record.List(ctx, schemas.System(run.Tenant), thread, "", threadLookBack)
	if err != nil {
		return 0, err
	} else if page.Behind {
		return 0, schemas.Unavailablef("history cannot be read")
	}
	for _, earlier := range page.Runs {
		if before, now := earlier.Tokens, run.Tokens; countsItsThread(&earlier) && earlier.Session == run.Session {
			if before.Input > now.Input || before.CacheRead > now.CacheRead || before.Output > now.Output {
				break
			}
			return costOf(&earlier), nil
		}
	}
	return 0, nil
}
