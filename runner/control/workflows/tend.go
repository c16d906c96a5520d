package workflows

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/runwall/runwall/runner/control/tend"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// Tend fires every workflow and follows what it starts, until ctx ends.
func (s *Service) Tend(ctx context.Context) error {
	due := tend.NewSet[string]()
	// awaited holds, by a workflow's key, the short ids of the session, workspace, run or mission whose change concerns it.
	var awaited sync.Map
	changed := func(id string) {
		for key, ids := range awaited.Range {
			if slices.Contains(ids.([]string), schemas.ShortID(id)) {
				due.Add(key.(string), 0)
			}
		}
	}
	return due.Run(ctx, s.cfg.Bus.Logger, s.tend,
		func(ctx context.Context) error {
			return s.workflows.Watch(ctx, "", func(key string, w *stored) {
				if ids := w.awaits(); ids != nil {
					awaited.Store(key, ids)
				} else {
					awaited.Delete(key)
				}
				due.Add(key, 0)
			})
		},
		func(ctx context.Context) error { return s.cfg.Sessions.WatchTicks(ctx, changed) },
		func(ctx context.Context) error {
			return s.cfg.Workspaces.Watch(ctx, func(w schemas.Workspace) { changed(w.ID) })
		},
		func(ctx context.Context) error {
			return s.cfg.Missions.WatchEnds(ctx, func(id schemas.MissionID) { changed(string(id)) })
		},
		func(ctx context.Context) error {
			return s.cfg.Record.WatchAll(ctx, func(run schemas.Run) {
				if run.Status.Ended() && run.Labels[schemas.WorkflowLabel] != "" {
					changed(string(run.ID))
				}
			})
		},
	)
}

func (w *stored) awaits() (ids []string) {
	if w == nil {
		return nil
	}
	if w.Trigger.Kind == schemas.TriggerTask {
		ids = append(ids, schemas.ShortID(w.Trigger.Session))
	}
	if f := w.current(); f != nil {
		ids = append(ids, schemas.ShortID(f.ID), schemas.ShortID(w.Workspace))
	}
	return ids
}

// tend moves a workflow on until nothing more can be done now. Each step is stored before the next is taken, so two may do so at once.
func (s *Service) tend(ctx context.Context, key string) (time.Duration, error) {
	// begun is the firing that this call has just begun. History cannot have its run yet, so that is not asked.
	var begun string
	for {
		w, revision, err := s.workflows.Get(ctx, key)
		if errors.Is(err, state.ErrNotFound) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		f := w.current()
		waited := f != nil && !f.Begun
		if moved, err := s.step(ctx, &w, begun); err != nil || !moved {
			if f != nil && !f.HeldSince.IsZero() {
				return retryHeld, err
			}
			return w.untilDue(), err
		}
		_, err = s.workflows.Swap(ctx, key, w, revision)
		if begun = ""; err == nil && waited && f.Begun {
			begun = f.ID
		} else if err != nil && !errors.Is(err, state.ErrChanged) {
			return 0, err
		}
	}
}

// step makes one change to w, if there is one to make.
func (s *Service) step(ctx context.Context, w *stored, begun string) (moved bool, err error) {
	if moved, err = s.file(ctx, w); moved || err != nil {
		return moved, err
	}
	// A run that has ended is taken in first, so that it does not make the schedule skip. If it cannot be asked, the triggers still go on.
	var failure error
	if f := w.current(); f != nil {
		before, workspace := *f, w.Workspace
		if failure = s.advance(ctx, w, f, f.ID == begun); *f != before || w.Workspace != workspace {
			return true, nil
		}
	}
	if moved, err = s.fireTimes(ctx, w); !moved && err == nil {
		moved, err = s.fireTicks(ctx, w)
	}
	if moved || err != nil {
		return moved, err
	}
	return false, failure
}
