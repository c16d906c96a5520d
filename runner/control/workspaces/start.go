package workspaces

import (
	"cmp"
	"context"
	"slices"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// start is the one place where a workspace is let start. It chooses the runner.
func (s *Service) start(ctx context.Context, w *Stored) error {
	if err := s.applySettings(ctx, w); err != nil {
		return err
	}
	terms, err := s.terms(ctx, w)
	if err != nil {
		return err
	}
	if err := s.applyTerms(ctx, w, &terms); err != nil {
		return err
	}
	all, err := s.workspaces.List(ctx, "")
	if err != nil {
		return err
	}
	up, promised := 0, map[string]schemas.ByteSize{}
	for _, other := range all {
		if other.Status.Down() {
			continue
		}
		if promised[other.Runner] += other.Memory; other.Tenant == w.Tenant {
			up++
		}
	}
	if up >= maxUp {
		return schemas.Limitedf("a tenant may have %d workspaces running: stop one first", maxUp)
	}
	runners, err := s.cfg.Fleet.List(ctx)
	if err != nil {
		return err
	}
	hasFiles := func(r schemas.Runner) bool { return w.Volume != "" && r.Name == w.Runner && !r.Lost }
	if !slices.ContainsFunc(runners, hasFiles) {
		runner, err := roomiest(runners, w, promised)
		if err != nil {
			return err
		}
		w.Runner, w.Region, w.Volume = runner.Name, runner.Region, ""
	}
	w.Status, w.Detail, w.ActiveAt = schemas.WorkspaceStarting, "", schemas.Now()
	return s.takeSeat(ctx, w, &terms)
}

// roomiest returns, of the runners that can hold a workspace, the one with the most memory that is not promised to others.
func roomiest(runners []schemas.Runner, w *Stored, promised map[string]schemas.ByteSize) (none schemas.Runner, _ error) {
	class := schemas.ClassSealed
	if len(w.Allow) > 0 {
		class = schemas.ClassFenced
	}
	if runners = slices.DeleteFunc(runners, func(r schemas.Runner) bool { return !r.Takes(class) }); len(runners) == 0 {
		return none, schemas.Unavailablef("no runner takes %s workspaces now", class)
	}
	size := schemas.WorkspaceSize{CPUs: w.CPUs, Memory: w.Memory, Storage: w.Storage}
	if w.Scenario != "" {
		size.CPUs = 0 // As for a run, they are a ceiling, and a smaller machine will do.
	}
	if runners = slices.DeleteFunc(runners, func(r schemas.Runner) bool { return !holds(r, size) }); len(runners) == 0 {
		return none, schemas.Conflictf("the size %s is unavailable: no runner has %g CPUs, %s of memory and a disk of %s", w.Size, w.CPUs, w.Memory, w.Storage)
	}
	return slices.MaxFunc(runners, func(a, b schemas.Runner) int {
		return cmp.Compare(a.Capacity.Memory-promised[a.Name], b.Capacity.Memory-promised[b.Name])
	}), nil
}

// Resume starts a workspace that has stopped or failed, and leaves one that is on its way up as it is.
func (s *Service) Resume(ctx context.Context, caller schemas.Caller, id string) (schemas.Workspace, error) {
	return s.act(ctx, caller, id, func(w *Stored) error {
		if w.Status == schemas.WorkspaceStopping && !w.Order.Restart {
			return schemas.Conflictf("the workspace %s is stopping: resume it once it has stopped", w.Name)
		} else if !w.Status.Down() {
			return state.ErrUnchanged
		}
		ready, err := s.isReady(ctx, Ref{w.Tenant, w.Snapshot})
		switch {
		case err != nil:
			return err
		case !ready && w.Status == schemas.WorkspaceStopped:
			return schemas.Conflictf("the workspace %s cannot resume: it stopped without a snapshot, or that was deleted", w.Name)
		case !ready:
			w.Snapshot, w.Cloned = "", false
		}
		return s.start(ctx, w)
	})
}
