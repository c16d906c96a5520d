//go:build linux

package runner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/runwall/runwall/schemas"
)

const (
	// A run is at the wall after wallRefusals within wallWindow, until that long has passed without one.
	wallRefusals = 5
	wallWindow   = time.Minute
)

// marks are the ways in which a run needs a person, as far as its runner can tell. Looping is the pipeline's to tell.
type marks struct {
	// refused wakes watchWall.
	refused chan struct{}

	telling sync.Mutex              // held until an event is queued, so that the log has them in order
	why     map[schemas.Need]string // guarded by telling

	mu       sync.Mutex
	refusals []time.Time // guarded by mu; the last wallRefusals
	target   string      // guarded by mu; of the last
}

// restore begins from the marks that the log has.
func (m *marks) restore(standing []schemas.Attention) {
	m.telling.Lock()
	defer m.telling.Unlock()
	m.why = map[schemas.Need]string{}
	for _, mark := range standing {
		m.why[mark.Need] = mark.Why
	}
}

func (m *marks) has(need schemas.Need) bool {
	m.telling.Lock()
	defer m.telling.Unlock()
	return m.why[need] != ""
}

// mark says that the run needs a person, and why. To say the same again adds nothing.
func (x *execution) mark(ctx context.Context, need schemas.Need, why string) {
	x.marks.telling.Lock()
	defer x.marks.telling.Unlock()
	if x.marks.why[need] == why {
		return
	}
	if x.pipeline.Add(ctx, schemas.Event{Type: schemas.EventAttention, Attention: &schemas.Attention{Need: need, Why: why}}) == nil {
		x.marks.why[need] = why
	}
}

// clear takes a mark off the run, if it has it.
func (x *execution) clear(ctx context.Context, need schemas.Need) { x.mark(ctx, need, "") }

func (m *marks) noteRefusal(a schemas.Audit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusals, m.target = append(m.refusals[max(0, len(m.refusals)-wallRefusals+1):], a.At), a.Target
	wake(m.refused)
}

// atTheWall says why the run is at the wall, or nothing if its refusals are too few or too far apart.
func (m *marks) atTheWall() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.refusals) < wallRefusals || m.refusals[wallRefusals-1].Sub(m.refusals[0]) > wallWindow {
		return ""
	}
	return fmt.Sprintf("refused %d times within a minute, such as for %.120s", wallRefusals, m.target)
}

// watchWall keeps the mark of a run that is refused again and again, until ctx ends.
func (x *execution) watchWall(ctx context.Context) {
	for {
		var calm <-chan time.Time
		marked := x.marks.has(schemas.NeedAtTheWall)
		if marked {
			calm = time.After(min(wallWindow, x.runner.StuckAfter))
		}
		select {
		case <-x.marks.refused:
			if why := x.marks.atTheWall(); why != "" && !marked {
				x.mark(ctx, schemas.NeedAtTheWall, why)
			}
		case <-calm:
			x.clear(ctx, schemas.NeedAtTheWall)
		case <-ctx.Done():
			return
		}
	}
}
