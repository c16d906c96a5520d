//go:build linux

package runner

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// isMessage reports whether the run is a message of a session, and so has a thread.
func (x *execution) isMessage() bool { return x.launch.Origin.Conversation != "" }

// restoreThread gives a message the files that the one before it left.
func (x *execution) restoreThread(ctx context.Context) error {
	if !x.isMessage() {
		return nil
	}
	r := x.runner
	return r.Workdirs.RestoreThread(ctx, x.launch.Work().Thread(), x.family.volume.Home(), r.volumes.UID, r.volumes.GID)
}

// keepThread stores those files however the message ended, before its end is in the log and lets the next one start.
func (x *execution) keepThread(ctx context.Context, ending *schemas.Ending) {
	if !x.isMessage() {
		return
	}
	err := x.runner.Workdirs.KeepThread(ctx, x.launch.Work().Thread(), x.family.volume.Home())
	if err != nil && ending.Status == schemas.StatusCompleted {
		ending.Status, ending.Reason, ending.Detail = schemas.StatusFailed, schemas.ReasonIncomplete, err.Error()
	}
}
