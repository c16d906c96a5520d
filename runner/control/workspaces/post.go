package workspaces

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/runwall/runwall/runner/control/internal/packed"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// retryStopAfter is how long a workspace runs on after a stop whose snapshot failed, whatever its deadline.
const retryStopAfter = 5 * time.Minute

// ErrOvertaken refuses a report on a workspace that is no longer that runner's, or no longer where the report assumes.
var ErrOvertaken = schemas.Conflictf("the workspace has moved on")

// Post is where one runner learns what its workspaces need, and reports what it has done.
type Post struct {
	service *Service
	runner  string
}

// Post returns a runner's.
func (s *Service) Post(runner string) *Post { return &Post{s, runner} }

// Mine returns the workspaces that name this runner.
func (p *Post) Mine(ctx context.Context) ([]Stored, error) {
	all, err := p.service.workspaces.List(ctx, "")
	return slices.DeleteFunc(all, func(w Stored) bool { return w.Runner != p.runner }), err
}

// Get returns a workspace, or ErrOvertaken if it is not this runner's.
func (p *Post) Get(ctx context.Context, ref Ref) (Stored, error) {
	w, err := p.service.read(ctx, ref)
	if errors.Is(err, ErrNotFound) || err == nil && w.Runner != p.runner {
		err = ErrOvertaken
	}
	return w, err
}

// Listener hears of what may need a runner. Its methods must not block.
type Listener interface {
	// Changed says that a workspace of this runner has changed.
	Changed(ref Ref)
	// Gone says that a workspace is no longer this runner's.
	Gone(ref Ref)
	// Wanted says that someone waits for a snapshot of some workspace, or that nobody does any longer.
	Wanted(snapshot schemas.Snapshot, waits bool)
	// Offered says that a run waits for some workspace, or that it no longer does.
	Offered(offer Offer, waits bool)
}

// Listen tells of all that there is, and then of each change, until ctx ends.
func (p *Post) Listen(ctx context.Context, listener Listener) error {
	group := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	group.Go(func(ctx context.Context) error {
		mine := map[string]Ref{}
		return p.service.workspaces.Watch(ctx, "", func(key string, w *Stored) {
			if w != nil && w.Runner == p.runner {
				mine[key] = w.Ref()
				listener.Changed(w.Ref())
			} else if ref, ok := mine[key]; ok {
				delete(mine, key)
				listener.Gone(ref)
			}
		})
	})
	group.Go(func(ctx context.Context) error {
		return p.service.snapshots.Watch(ctx, "", func(_ string, s *schemas.Snapshot) {
			if s != nil && !s.Automatic {
				listener.Wanted(*s, s.Status == schemas.SnapshotCreating)
			}
		})
	})
	group.Go(func(ctx context.Context) error {
		waiting := map[string]Offer{}
		return p.service.offers.Watch(ctx, "", func(key string, offer *Offer) {
			if offer != nil {
				waiting[key] = *offer
				listener.Offered(*offer, true)
			} else if was, ok := waiting[key]; ok {
				delete(waiting, key)
				listener.Offered(was, false)
			}
		})
	})
	return group.Wait()
}

// Withdraw removes the offer of a run that has been claimed, or has ended.
func (p *Post) Withdraw(ctx context.Context, offer Offer) error {
	return p.service.offers.Delete(ctx, offer.key())
}

// Touch notes that a run has begun or ended in a workspace.
func (p *Post) Touch(ctx context.Context, ref Ref) { p.service.Touch(ctx, ref.Tenant, ref.ID) }

func (p *Post) report(ctx context.Context, ref Ref, from []schemas.WorkspaceStatus, change func(*Stored)) error {
	_, err := p.service.update(ctx, ref, func(w *Stored) error {
		if w.Runner != p.runner || !slices.Contains(from, w.Status) {
			return ErrOvertaken
		}
		change(w)
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		return ErrOvertaken
	}
	return err
}

type statuses = []schemas.WorkspaceStatus

// Started says that a workspace runs in the given sandbox, on that volume and that version of its image.
func (p *Post) Started(ctx context.Context, ref Ref, sandbox, volume, version string) error {
	return p.report(ctx, ref, statuses{schemas.WorkspaceStarting}, func(w *Stored) {
		w.Status, w.Sandbox, w.Volume, w.Version = schemas.WorkspaceRunning, sandbox, volume, version
		w.StartedAt, w.StoppedAt, w.ActiveAt, w.RetryAt = new(schemas.Now()), nil, schemas.Now(), time.Time{}
		w.beginSpell(*w.StartedAt)
	})
}

// Failed says that a workspace has no sandbox, and why. Its volume is to be kept.
func (p *Post) Failed(ctx context.Context, ref Ref, why string) error {
	return p.report(ctx, ref, statuses{schemas.WorkspaceStarting, schemas.WorkspaceRunning, schemas.WorkspaceStopping}, func(w *Stored) {
		w.down(schemas.WorkspaceFailed, why)
	})
}

// Stopped says that a workspace's order to stop has been carried out, and that nothing of it is left here.
func (p *Post) Stopped(ctx context.Context, ref Ref) error {
	return p.report(ctx, ref, statuses{schemas.WorkspaceStopping}, (*Stored).stopped)
}

// NotStopped says that a workspace runs on, since its snapshot failed.
func (p *Post) NotStopped(ctx context.Context, ref Ref, why string) error {
	return p.report(ctx, ref, statuses{schemas.WorkspaceStopping}, func(w *Stored) {
		w.Status, w.Detail = schemas.WorkspaceRunning, "it did not stop, because its snapshot failed: "+why
		w.Order, w.RetryAt = StopOrder{}, schemas.Now().Add(retryStopAfter)
	})
}

// Outdated says whether a running workspace's image has a newer version.
func (p *Post) Outdated(ctx context.Context, ref Ref, outdated bool) error {
	return p.report(ctx, ref, statuses{schemas.WorkspaceRunning}, func(w *Stored) { w.Outdated = outdated })
}

// Ordered returns the snapshot that a workspace's order to stop asks for, and first enters it if it is new.
func (p *Post) Ordered(ctx context.Context, w *Stored) (schemas.Snapshot, error) {
	return p.service.snapshots.Upsert(ctx, Ref{w.Tenant, w.Order.Snapshot}.key(), func(s *schemas.Snapshot) error {
		if s.ID != "" {
			return state.ErrUnchanged
		}
		*s = snapshotOf(&w.Workspace, w.Order.Snapshot, "stop-"+schemas.ShortID(w.Order.Snapshot))
		s.Automatic = true
		return nil
	})
}

// Save stores what pack writes as a snapshot's contents, and returns the snapshot as ready or as failed.
func (p *Post) Save(ctx context.Context, snapshot *schemas.Snapshot, pack func(io.Writer) error) (schemas.Snapshot, error) {
	ref, blobs, size := Ref{snapshot.Tenant, snapshot.ID}, p.service.cfg.Blobs, schemas.ByteSize(0)
	failure := packed.Write(ctx, blobs, blobKey(ref), pack)
	if failure == nil {
		attributes, err := blobs.Attributes(ctx, blobKey(ref))
		if failure = err; err == nil {
			size = schemas.ByteSize(attributes.Size)
		}
	}
	return p.service.setSnapshot(ctx, ref, schemas.SnapshotCreating, func(s *schemas.Snapshot) {
		if s.Status, s.Size = schemas.SnapshotReady, size; failure != nil {
			s.Status, s.Detail = schemas.SnapshotFailed, failure.Error()
		}
	})
}

// Load hands unpack the contents of the snapshot that a workspace starts from.
func (p *Post) Load(ctx context.Context, w *Stored, unpack func(io.Reader) error) error {
	return packed.Read(ctx, p.service.cfg.Blobs, blobKey(Ref{w.Tenant, w.Snapshot}), unpack)
}
