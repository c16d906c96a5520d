package archive

import (
	"context"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/clickhouse"
)

// Keyframe is a screen of a run.
type Keyframe struct {
	Tenant schemas.TenantID
	Run    schemas.RunID
	schemas.Screen
}

// PutKeyframes stores screens in one insert. One with the run and Seq of an earlier one takes its place.
func (a *Archive) PutKeyframes(ctx context.Context, frames ...Keyframe) error {
	return a.db.Insert(ctx, "keyframes (tenant, run, seq, at, cols, rows, data)", func(add func(...any) error) error {
		for _, s := range frames {
			if err := add(string(s.Tenant), string(s.Run), uint64(s.Seq), s.At, uint32(s.Cols), uint32(s.Rows), s.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

// Keyframe returns the run's last keyframe at or before a moment, or its newest for the zero time.
// Where there is none, it returns the zero Screen.
func (a *Archive) Keyframe(ctx context.Context, tenant schemas.TenantID, id schemas.RunID, atOrBefore time.Time) (schemas.Screen, error) {
	early := clickhouse.And()
	if !atOrBefore.IsZero() {
		early = clickhouse.SQL("at <= ?", clickhouse.Time(atOrBefore))
	}
	screens, err := clickhouse.Select(ctx, a.db, readScreen, `
		SELECT seq, at, cols, rows, data FROM keyframes WHERE tenant = ? AND run = ? AND ? ORDER BY seq DESC LIMIT 1`, tenant, id, early)
	if len(screens) == 0 {
		return schemas.Screen{}, err
	}
	return screens[0], err
}

func readScreen(scan clickhouse.Scanner) (s schemas.Screen, err error) {
	var cols, rows uint32
	var data string
	err = scan((*uint64)(&s.Seq), &s.At, &cols, &rows, &data)
	s.Cols, s.Rows, s.Data = int(cols), int(rows), []byte(data)
	return s, err
}
